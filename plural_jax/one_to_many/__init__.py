"""The one-to-many cGAN (Chai, Liao, Zou and Liang, 2018), as pure functions."""
