"""`python -m covidviz`, which is the `covidviz` command."""

from covidviz.cli import main

raise SystemExit(main())
