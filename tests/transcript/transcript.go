// Package transcript tests a machine with the stories in its testdata/*.txt.
//
// A line that starts with "> " is an input: a verb, then words, "quoted texts"
// and name=value options. Under it stands all that the machine put out, each
// line with the story's time. Lines that start with # are comments. To add a
// story, write its inputs, run the test with -update and read the difference.
package transcript

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "rewrite the transcripts' outputs")

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// Story is one file being played.
type Story struct {
	*testing.T
	// Now is the story's clock, which only its player moves.
	Now time.Time
	out strings.Builder
}

// Printf writes a line of output.
func (s *Story) Printf(format string, args ...any) {
	fmt.Fprintf(&s.out, "%s %s\n", s.Clock(s.Now), strings.TrimSpace(fmt.Sprintf(format, args...)))
}

// Clock is a time as h:mm:ss since the story began.
func (s *Story) Clock(at time.Time) string {
	since := at.Sub(start)
	return fmt.Sprintf("%d:%02d:%02d", since/time.Hour, since/time.Minute%60, since/time.Second%60)
}

// Run plays each story to a player of its own, which begin makes.
func Run(t *testing.T, begin func(*Story) (play func(Input))) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("there is no transcript")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			story, want := &Story{T: t, Now: start}, strings.ReplaceAll(string(content), "\r\n", "\n")
			play := begin(story)
			for line := range strings.Lines(want) {
				input, isInput := strings.CutPrefix(line, "> ")
				if isInput || line == "\n" || line[0] == '#' {
					story.out.WriteString(strings.TrimSuffix(line, "\n") + "\n")
				}
				if isInput {
					in := parse(t, strings.TrimSpace(input))
					if play(in); len(in.options) > 0 {
						t.Fatalf("%s: unknown options %v", in.line, in.options)
					}
				}
			}
			if !*update {
				compare(t, path, story.out.String(), want)
			} else if err := os.WriteFile(path, []byte(story.out.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func compare(t *testing.T, path, got, want string) {
	gotLines, wantLines := strings.Split(got+"(the end)", "\n"), strings.Split(want+"(the end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s:%d:\n got: %s\nwant: %s\nRun with -update to see all of the difference.", path, i+1, gotLines[i], wantLines[i])
		}
	}
}

// Input is one line of a story.
type Input struct {
	Verb string
	Args []string

	t       *testing.T
	line    string
	options map[string]string
}

var token = regexp.MustCompile(`([a-z-]+=)?("(?:[^"\\]|\\.)*"|\S+)`)

func parse(t *testing.T, line string) Input {
	in := Input{t: t, line: line, options: map[string]string{}}
	for _, match := range token.FindAllStringSubmatch(line, -1) {
		name, value := strings.TrimSuffix(match[1], "="), match[2]
		if value[0] == '"' {
			value = must(in, strconv.Unquote, value)
		}
		if name != "" {
			in.options[name] = value
		} else {
			in.Args = append(in.Args, value)
		}
	}
	in.Verb, in.Args = in.Arg(0), in.Args[1:]
	return in
}

func must[T any](in Input, read func(string) (T, error), text string) T {
	value, err := read(text)
	if err != nil {
		in.t.Fatalf("%s: %v", in.line, err)
	}
	return value
}

// Unknown ends a story at a line that its player cannot read.
func (in Input) Unknown() { in.t.Fatalf("cannot read: %s", in.line) }

// Arg is the word or text at that place after the verb, from 0.
func (in Input) Arg(i int) string {
	if i >= len(in.Args) {
		in.Unknown()
	}
	return in.Args[i]
}

// Duration reads an argument such as 1h5m.
func (in Input) Duration(i int) time.Duration { return must(in, time.ParseDuration, in.Arg(i)) }

// Option is the value of name=value, or else the fallback. One that no player asks for ends the story.
func Option[T string | int | float64 | bool | time.Duration](in Input, name string, fallback T) T {
	text, given := in.options[name]
	if delete(in.options, name); !given {
		return fallback
	}
	var value any = text
	switch any(fallback).(type) {
	case int:
		value = must(in, strconv.Atoi, text)
	case float64:
		value = must(in, func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }, text)
	case bool:
		value = text == "yes"
	case time.Duration:
		value = must(in, time.ParseDuration, text)
	}
	return value.(T)
}

// Text is the argument at that place, or with parts=N a text that fills so many parts of that size, each with a letter of its own from=a on.
func (in Input) Text(i, partBytes int) string {
	count, first := Option(in, "parts", 0), Option(in, "from", "a")[0]
	if count == 0 {
		return in.Arg(i)
	}
	var words []string
	for part := range count {
		words = append(words, strings.Repeat(string(first+byte(part)), partBytes-len("1/2 ")))
	}
	return strings.Join(words, " ")
}

// Quote shows a text, with each long run of one letter as a*196.
func Quote(text string) string {
	var short strings.Builder
	for text != "" {
		run := len(text) - len(strings.TrimLeft(text, text[:1]))
		if run >= 8 && text[0] < 0x80 {
			fmt.Fprintf(&short, "%c*%d", text[0], run)
		} else {
			run = 1
			short.WriteByte(text[0])
		}
		text = text[run:]
	}
	return strconv.Quote(short.String())
}
