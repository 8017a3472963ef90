"""What the widgets that drive an audit share: its job, its answers, and how its results read."""
