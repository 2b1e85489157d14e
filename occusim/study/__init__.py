"""Many runs: their design, their execution and storage, and estimates from them."""
