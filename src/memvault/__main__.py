from memvault.frontends.cli import main

raise SystemExit(main())
