from hydrocast.cli import main

raise SystemExit(main())
