package recording

// For the tests that need the simulator, which imports this package.
var (
	Read     = read
	Captures = captures
)
