package meshcore

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// answerTimeout leaves a slow board time to write its flash.
const answerTimeout = 10 * time.Second

var errSilent = errors.New("the radio did not answer within " + answerTimeout.String())

// ask writes a command and returns its answer, which has one of the given codes.
func (c *Conn) ask(command []byte, answers ...byte) ([]byte, error) {
	// Whatever has already arrived is no answer to this command.
	for range len(c.frames) {
		c.handlePush(<-c.frames)
	}
	if err := c.write(command); err != nil {
		return nil, err
	}
	return c.await(answers...)
}

func (c *Conn) write(command []byte) error {
	if c.Err() != nil {
		return c.Err()
	}
	defer c.watchdog().Stop()
	if _, err := c.stream.Write(framed(command)); err != nil {
		c.end(fmt.Errorf("writing to the radio: %w", err))
		return c.Err()
	}
	return nil
}

// watchdog ends the session unless it is stopped in time: after a missed
// answer, no later one can be matched to its command.
func (c *Conn) watchdog() *time.Timer {
	return time.AfterFunc(answerTimeout, func() { c.end(errSilent) })
}

func (c *Conn) await(answers ...byte) ([]byte, error) {
	defer c.watchdog().Stop()
	for {
		select {
		case frame := <-c.frames:
			switch code := frame[0]; {
			case code < pushAdvert && slices.Contains(answers, min(code, ansUnknown)):
				return frame, nil
			case code == ansError:
				return nil, refusal(frame[1])
			case code == ansDisabled:
				return nil, errUnsupported
			}
			c.handlePush(frame)
		case <-c.life.Done():
			return nil, c.Err()
		}
	}
}
