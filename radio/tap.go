package radio

import "context"

type tapKey[Frame any] struct{}

// WithTap has a driver that is opened with the context show tap each frame from the radio, for the
// whole session. Frames hold secrets. The driver waits for tap, which must neither change nor keep one.
func WithTap[Frame any](ctx context.Context, tap func(Frame)) context.Context {
	return context.WithValue(ctx, tapKey[Frame]{}, tap)
}

// TapOf returns the tap for a driver's type of frame, or one that does nothing.
func TapOf[Frame any](ctx context.Context) func(Frame) {
	if tap, found := ctx.Value(tapKey[Frame]{}).(func(Frame)); found {
		return tap
	}
	return func(Frame) {}
}
