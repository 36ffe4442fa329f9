"""The parts of the kernel perceptron, which `models/kernel.py` puts together."""
