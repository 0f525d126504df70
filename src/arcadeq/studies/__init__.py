"""Many runs or many evaluations that answer one question."""
