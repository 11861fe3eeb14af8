"""`python -m arraylens` is the command line."""

import sys

from arraylens.cli import main

sys.exit(main())
