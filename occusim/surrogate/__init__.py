"""Fast stand-ins for EnergyPlus: their inputs, their training runs, and predicting with them."""
