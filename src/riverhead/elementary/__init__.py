"""Elementary's vocabulary, mapped to ours."""
