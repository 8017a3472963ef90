"""The methods that users choose between, each put together from the layers below."""
