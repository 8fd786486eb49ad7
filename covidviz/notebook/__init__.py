"""`covidviz.predict`, `covidviz.evaluate` and `covidviz.train`: the short way in from Python."""
