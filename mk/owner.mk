.PHONY: bench-owner
bench-owner: build
	go test ./tests/owner -run '^$$' -bench . -benchtime 200x
