"""Association rules between metered appliances, and appliance models that keep them."""
