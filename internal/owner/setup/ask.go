package setup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
)

var errNoAnswer = errors.New("the input ended before the last question, and nothing was saved")

// line asks for one line. It returns when ctx ends, though the read cannot be interrupted.
func (s *setup) line(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(s.Console.Out, prompt+" ")
	if s.input == nil {
		s.input = bufio.NewScanner(s.Terminal)
	}
	read := make(chan bool, 1)
	go func() { read <- s.input.Scan() }()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case ok := <-read:
		if !ok {
			_, _ = io.WriteString(s.Console.Out, "\n")
			return "", errNoAnswer
		}
		return strings.Trim(s.input.Text(), " \t\r'\"`"), nil
	}
}

// asks reports whether a question that no flag answers is put to the owner.
func (s *setup) asks() bool { return s.Terminal != nil && !s.Yes }

// confirm returns the flag's answer or else the owner's. Enter and --yes take the usual one.
func (s *setup) confirm(ctx context.Context, flag *bool, usual bool, about, question string) (bool, error) {
	if flag != nil {
		return *flag, nil
	}
	if !s.asks() {
		return usual, nil
	}
	s.Console.Say("\n%s", about)
	choices := " [y/N]"
	if usual {
		choices = " [Y/n]"
	}
	for {
		answer, err := s.line(ctx, question+choices)
		switch strings.ToLower(answer) {
		case "":
			return usual, err
		case "y", "yes":
			return true, nil
		case "n", "no":
			return false, nil
		}
		s.Console.Say("Answer y or n.")
	}
}
