test:
	python -m unittest discover tests
