"""The shipped gin files. gin finds includes only inside a package."""
