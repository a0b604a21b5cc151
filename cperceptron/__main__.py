import sys

from cperceptron.cli import main

sys.exit(main())
