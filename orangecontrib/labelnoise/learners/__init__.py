"""Orange's learners and models."""
