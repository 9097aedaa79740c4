package endurance_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/rpc"
)

// capped has the kernel end a command at 128 MiB of data or 5 s on the processor, which a busy machine does not shorten.
func capped(command *exec.Cmd) *exec.Cmd {
	command.Args = append([]string{"sh", "-c", `ulimit -d 131072 && ulimit -t 5 && exec "$@"`, "sh"}, command.Args...)
	command.Path = "/bin/sh"
	return command
}

func newCappedSite(t *testing.T) (*site, process) {
	t.Parallel()
	s := newSite(t, "meshtastic", 1, t.TempDir())
	return s, s.start(capped(s.command()))
}

func (s *site) startRaw(command *exec.Cmd) (io.WriteCloser, io.Reader) {
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	s.must(errors.Join(inErr, outErr, command.Start()))
	return in, out
}

func (s *site) refused(err error, why string) {
	s.Helper()
	if err == nil || !strings.Contains(err.Error(), why) {
		s.Errorf("got %.300v, want a refusal with %q", err, why)
	}
}

func TestALinePastALimitIsRefusedAndTheNextIsRead(t *testing.T) {
	t.Parallel()
	const call = `{"jsonrpc":"2.0","method":"status",`
	mebibyte := strings.Repeat("x", 1<<20)
	huge := []io.Reader{strings.NewReader(call + `"id":1,"params":"`)}
	for range 256 {
		huge = append(huge, strings.NewReader(mebibyte))
	}
	for why, line := range map[string]io.Reader{
		"longer than 1 MiB": io.MultiReader(huge...),
		"max depth":         strings.NewReader(call + `"id":1,"params":` + strings.Repeat("[", 1_000_000)),
		"a short string":    strings.NewReader(call + `"id":"` + mebibyte[:1024] + `"}`),
	} {
		s := newSite(t, "meshtastic", 1, t.TempDir())
		command := capped(s.command())
		in, out := s.startRaw(command)
		_, err := io.Copy(in, io.MultiReader(line, strings.NewReader("\n"+call+`"id":2}`+"\n")))
		s.must(err)
		answers := bufio.NewReader(out)
		for _, want := range []string{why, `"up":false`} {
			if answer, err := answers.ReadString('\n'); !strings.Contains(answer, want) {
				t.Errorf("got %.300q (%v), want %q", answer, err, want)
			}
		}
		s.must(in.Close())
		s.must(command.Wait())
	}
}

func TestLinesThatTheHostDoesNotReadAreDropped(t *testing.T) {
	t.Parallel()
	s := newSite(t, "meshtastic", 1, t.TempDir())
	command := capped(s.command())
	in, out := s.startRaw(command)
	// Each answer repeats the long id, so they come to 16 MB.
	_, err := io.WriteString(in, strings.Repeat(`{"jsonrpc":"2.0","method":"none","id":"`+strings.Repeat("x", 1000)+`"}`+"\n", 16_000))
	s.must(errors.Join(err, in.Close()))
	kept, err := io.Copy(io.Discard, out)
	s.must(errors.Join(err, command.Wait()))
	if log := s.logged(); kept > 3<<20 || !strings.Contains(log, "stopped reading") || len(log) > 4<<10 {
		t.Errorf("%d bytes were kept, and the log has %d: %.300s", kept, len(log), log)
	}
}

func TestAListPastALimitIsRefused(t *testing.T) {
	s, gateway := newCappedSite(t)
	list := func(count int) (ids []string) {
		for number := range count {
			ids = append(ids, fmt.Sprintf("!%08x", 0xa0000000+number))
		}
		return ids
	}
	for _, count := range []int{1001, 80_000} {
		s.settings["allowed_nodes"] = list(count)
		s.refused(s.connect(gateway.Client), "more than 1000 entries")
	}
	s.settings["allowed_nodes"] = strings.Repeat("a", 1_000_000)
	s.refused(s.connect(gateway.Client), "too long for an entry")
	s.settings["allowed_nodes"] = list(1000)
	s.must(s.connect(gateway.Client))
}

func TestHugeTextsAreCutAndTheEleventhIsRefused(t *testing.T) {
	s, gateway := newCappedSite(t)
	person := s.mesh.People[0]
	s.settings["allowed_nodes"], s.settings["notify_nodes"] = string(person.ID)+"="+person.Key.String(), string(person.ID)
	person.SetAway(true)
	s.must(s.connect(gateway.Client))
	for i, unit := range []string{"word ", "- ", "*a ", "[a](", "[", "`a``", "|a", "1. a\n", "e\u0301\u0301", "**a*b ", "one too many "} {
		text := strings.Repeat(unit, 800_000/len(unit)) + "end"
		result, err := gateway.Send(t.Context(), rpc.Send{Node: string(person.ID), Text: text})
		s.must(err)
		if i < 10 && (!result.Queued || result.Parts > 4) || i == 10 && !strings.Contains(result.Reason, "Too many notices") {
			t.Errorf("%q got %+v", unit, result)
		}
	}
	if size := s.files()["outbox/"+string(person.ID[1:])+".json"]; size == 0 || size > 10*20<<10 {
		t.Errorf("ten notices take %d bytes", size)
	}
}

func TestMessagesPastTheQueueAreDropped(t *testing.T) {
	s, gateway := newCappedSite(t)
	s.must(s.connect(gateway.Client))
	s.chat(s.mesh.People[0], "first")
	const waiting = 5
	for number := 1; number <= 2000; number++ {
		s.inject(s.mesh.People[0].Contact, uint32(number), fmt.Sprint("wait ", number))
		if number%200 == 0 {
			s.await("the drops", time.Minute, func() bool { return s.status(gateway.Client).Drops["queue_full"] == number-1-waiting })
		}
	}
	if got := s.status(gateway.Client).Nodes[0].Waiting; got != waiting || s.ran("wait 1") != 1 {
		t.Errorf("%d messages wait, and the first ran %d times", got, s.ran("wait 1"))
	}
}

func TestAStoredFilePastItsLimitIsLeftAsItIs(t *testing.T) {
	s, gateway := newCappedSite(t)
	pins, record := filepath.Join(s.dir, "pins.json"), filepath.Join(s.dir, "nodes.json")
	s.must(os.WriteFile(pins, bytes.Repeat([]byte("["), 8<<20), 0o600))
	s.refused(s.connect(gateway.Client), "max depth")
	s.must(os.Truncate(pins, 1<<30))
	s.refused(s.connect(gateway.Client), "pins.json is damaged: it is larger than 8 MiB")

	s.must(os.Rename(pins, record))
	s.must(s.connect(gateway.Client))
	s.chat(s.mesh.People[0], "hello")
	info, err := os.Stat(record)
	if s.must(err); info.Size() != 1<<30 || !strings.Contains(s.logged(), "delete it to resume") {
		t.Errorf("the record has %d bytes, or the log does not mention it", info.Size())
	}
}

func TestAHermesConfigurationPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for level := 1; level < 12; level++ {
		aliases += fmt.Sprintf("a%d: &a%d [%s]\n", level, level, strings.Repeat(fmt.Sprintf("*a%d, ", level-1), 10))
	}
	for why, content := range map[string]string{
		"1 MiB":         strings.Repeat("#\n", 1<<20),
		"200000 values": aliases,
		"64 deep":       "a: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
	} {
		s := newSite(t, "meshtastic", 1, t.TempDir())
		s.must(os.WriteFile(filepath.Join(s.dir, "config.yaml"), []byte(content), 0o600))
		command := s.command()
		command.Args[1], command.Env, command.Stderr = "nodes", []string{"HERMES_HOME=" + s.dir}, nil
		if output, err := capped(command).CombinedOutput(); err == nil || !strings.Contains(string(output), why) {
			t.Errorf("got %.300q (%v), want %q", output, err, why)
		}
	}
}

func TestAnOpenClawConfigurationPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	for why, content := range map[string]string{
		"2 MiB": strings.Repeat(" ", 3<<20),
		"deep":  "{a:" + strings.Repeat("[", 1_000_000) + strings.Repeat("]", 1_000_000) + "}",
	} {
		s := newSite(t, "meshtastic", 1, t.TempDir())
		s.must(os.WriteFile(filepath.Join(s.dir, "openclaw.json"), []byte(content), 0o600))
		command := s.command()
		command.Args = []string{command.Path, "nodes", "--host", "openclaw"}
		command.Env, command.Stderr = []string{"OPENCLAW_STATE_DIR=" + s.dir, "HOME=" + s.dir}, nil
		if output, err := capped(command).CombinedOutput(); err == nil || !strings.Contains(string(output), why) {
			t.Errorf("got %.300q (%v), want %q", output, err, why)
		}
	}
}
