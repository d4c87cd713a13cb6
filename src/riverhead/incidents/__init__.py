"""Results become findings, and findings become incidents. No input, output or clock."""
