"""From files to files a batch at a time, on this machine or on a cluster."""
