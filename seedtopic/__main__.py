from seedtopic.cli import main

raise SystemExit(main())
