"""`python -m arraylens` is the command line."""

import sys

from arraylens.cli.main import main

sys.exit(main())
