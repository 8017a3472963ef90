"""What the answers say of the labellers, and of the effects of the true class."""
