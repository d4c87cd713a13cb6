"""Query the warehouse for evidence about a failure: samples of failing rows, and the place where they began."""
