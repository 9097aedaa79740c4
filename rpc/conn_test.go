package rpc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var quiet = slog.New(slog.DiscardHandler)

// peer is the other end of a Conn, as raw lines.
type peer struct {
	*testing.T
	conn   *Conn
	stdin  *io.PipeWriter
	stdout *io.PipeReader
	lines  *bufio.Reader
}

func newPeer(t *testing.T, methods Methods) *peer {
	in, stdin := io.Pipe()
	stdout, out := io.Pipe()
	p := &peer{t, Open(Pipe(in, out), methods, quiet), stdin, stdout, bufio.NewReader(stdout)}
	t.Cleanup(p.conn.Close)
	return p
}

func (p *peer) write(format string, args ...any) {
	p.Helper()
	if _, err := fmt.Fprintf(p.stdin, format+"\n", args...); err != nil {
		p.Fatal(err)
	}
}

func (p *peer) read() envelope {
	p.Helper()
	line, err := p.lines.ReadBytes('\n')
	var message envelope
	if err != nil || json.Unmarshal(line, &message) != nil || message.Version != "2.0" {
		p.Fatalf("read %.200q, %v", line, err)
	}
	return message
}

func (p *peer) expectResult(id, result string) {
	p.Helper()
	if got := p.read(); string(got.ID) != id || string(got.Result) != result {
		p.Fatalf("got id %s, result %.80s, error %v; want id %s, result %.80s", got.ID, got.Result, got.Error, id, result)
	}
}

func (p *peer) expectError(id string, code int64) string {
	p.Helper()
	got := p.read()
	if string(got.ID) != id || got.Error == nil || got.Error.Code != code {
		p.Fatalf("got id %s, error %v; want id %s, code %d", got.ID, got.Error, id, code)
	}
	return got.Error.Message
}

var textMethods = Methods{
	"echo":   Quick(func(_ context.Context, p PlainText) (string, error) { return p.Text, nil }),
	"length": Quick(func(_ context.Context, p PlainText) (int, error) { return len(p.Text), nil }),
	"double": Quick(func(_ context.Context, p PlainText) (string, error) { return p.Text + p.Text, nil }),
}

func request(id any, method, text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":%q,"params":{"text":%q}}`, id, method, text)
}

func TestABadLineGetsItsErrorAndTheNextIsRead(t *testing.T) {
	long := strings.Repeat("x", MaxLine)
	for name, c := range map[string]struct {
		line, id string
		code     int64
	}{
		"not JSON":           {"hello", "null", CodeParse},
		"cut short":          {`{"jsonrpc":"2.0","id":1,"met`, "null", CodeParse},
		"two objects":        {request(1, "echo", "") + request(2, "echo", ""), "null", CodeParse},
		"binary":             {"\x00\xff\x94\xc3", "null", CodeParse},
		"nested too deep":    {strings.Repeat("[", 100_000), "null", CodeParse},
		"empty object":       {"{}", "null", CodeInvalidRequest},
		"null":               {"null", "null", CodeInvalidRequest},
		"batch":              {"[" + request(1, "echo", "") + "]", "null", CodeInvalidRequest},
		"no version":         {`{"id":4,"method":"echo"}`, "4", CodeInvalidRequest},
		"numeric method":     {`{"jsonrpc":"2.0","id":4,"method":7}`, "4", CodeInvalidRequest},
		"fractional id":      {request(1.5, "echo", ""), "1.5", CodeInvalidRequest},
		"negative id":        {request(-1, "echo", ""), "-1", CodeInvalidRequest},
		"object id":          {request("{}", "echo", ""), "null", CodeInvalidRequest},
		"bad response":       {`{"jsonrpc":"2.0","id":0,"error":"no"}`, "null", CodeInvalidRequest},
		"unknown method":     {request(`"a"`, "nonesuch", ""), `"a"`, CodeUnknownMethod},
		"positional params":  {`{"jsonrpc":"2.0","id":4,"method":"echo","params":["x"]}`, "4", CodeInvalidParams},
		"mistyped field":     {`{"jsonrpc":"2.0","id":4,"method":"echo","params":{"text":1}}`, "4", CodeInvalidParams},
		"oversize call":      {request(4, "length", long), "4", CodeInvalidRequest},
		"oversize response":  {`{"jsonrpc":"2.0","id":4,"result":"` + long + `"}`, "null", CodeInvalidRequest},
		"oversize noise":     {long + long + long, "null", CodeInvalidRequest},
		"oversize answer":    {request(4, "double", long[:MaxLine/2]), "4", CodeInternal},
		"one byte too large": {request(4, "length", long[len(request(4, "length", ""))-1:]), "4", CodeInvalidRequest},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPeer(t, textMethods)
			p.write("%s", c.line)
			p.expectError(c.id, c.code)
			p.write("%s", request(9, "echo", "next"))
			p.expectResult("9", `"next"`)
		})
	}
}

func TestHarmlessVariantsAreAccepted(t *testing.T) {
	p := newPeer(t, textMethods)
	p.write("\ufeff%s\r", request(0, "echo", "a"))
	p.expectResult("0", `"a"`)
	p.write("\n  \r")
	p.write(`{"jsonrpc":"2.0","method":"nonesuch"}`)
	p.write(`{"jsonrpc":"2.0","id":77,"result":{}}`)
	p.write(`{"jsonrpc":"2.0","id":1,"method":"echo","later":[1],"params":{"text":"b\ud800","later":{}}}`)
	p.expectResult("1", "\"b\ufffd\"")
	p.write(`{"jsonrpc":"2.0","id":2,"method":"echo"}`)
	p.expectResult("2", `""`)
	room := MaxLine - len(request(3, "length", ""))
	p.write("%s\r", request(3, "length", strings.Repeat("x", room)))
	p.expectResult("3", fmt.Sprint(room))

	fmt.Fprint(p.stdin, request(4, "echo", "no line ending"))
	p.stdin.Close()
	p.expectResult("4", `"no line ending"`)
}

func TestAnErrorWithNoIDSettlesNoCall(t *testing.T) {
	p := newPeer(t, nil)
	answered := make(chan string)
	go func() {
		result, err := Call[string](t.Context(), p.conn, "ask", Empty{})
		answered <- fmt.Sprintf("%s %v", result, err)
	}()
	id := p.read().ID
	p.write(`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"parse"}}`)
	p.write(`{"jsonrpc":"2.0","id":%s,"result":"yes"}`, id)
	if got := <-answered; got != "yes <nil>" {
		t.Fatal(got)
	}
}

func TestCallsBeginInOrderAndOverlapBothWays(t *testing.T) {
	var begun []string
	p := newPeer(t, Methods{
		"note": Quick(func(_ context.Context, p PlainText) (string, error) {
			begun = append(begun, p.Text)
			return strings.Join(begun, ""), nil
		}),
		"ask back": Staged(func(ctx context.Context, p PlainText) (func() (string, error), error) {
			begun = append(begun, p.Text)
			return func() (string, error) { return Call[string](ctx, From(ctx), "back", Empty{}) }, nil
		}),
	})
	p.write("%s\n%s", request(1, "note", "a"), request(2, "ask back", "b"))
	p.expectResult("1", `"a"`)
	back := p.read()
	p.write("%s", request(3, "note", "c"))
	p.expectResult("3", `"abc"`)
	p.write(`{"jsonrpc":"2.0","id":%s,"result":"late"}`, back.ID)
	p.expectResult("2", `"late"`)
}

func TestAPanicIsAnswered(t *testing.T) {
	boom := func(context.Context, Empty) (Empty, error) { panic("private text") }
	p := newPeer(t, Methods{"quick": Quick(boom), "slow": Slow(boom)})
	for _, method := range []string{"quick", "slow", "quick"} {
		p.write("%s", request(1, method, ""))
		if message := p.expectError("1", CodeInternal); strings.Contains(message, "private") {
			t.Fatal(message)
		}
	}
}

func TestWaitingCallsAreBounded(t *testing.T) {
	p := newPeer(t, Methods{"echo": textMethods["echo"], "hang": Slow(func(ctx context.Context, _ Empty) (Empty, error) {
		<-ctx.Done()
		return Empty{}, ctx.Err()
	})})
	for id := range maxWaiting + 1 {
		p.write("%s", request(id, "hang", ""))
	}
	p.expectError(fmt.Sprint(maxWaiting), CodeFailed)
	p.write("%s", request(999, "echo", "alive"))
	p.expectResult("999", `"alive"`)
}

func TestAReaderThatStopsBlocksNothingAndCostsBoundedMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPeer(t, textMethods)
		text, start := strings.Repeat("x", 50_000), time.Now()
		for range 100 {
			p.conn.Notify("news", PlainText{text})
		}
		if waited := time.Since(start); waited != 0 {
			t.Errorf("notifications waited %v", waited)
		}
		for id := range 20 {
			p.write("%s", request(id, "echo", text))
		}
		if _, err := Call[Empty](t.Context(), p.conn, "ask", Empty{}); !errors.Is(err, ErrNotReading) {
			t.Errorf("a call got %v", err)
		}
		spool := p.conn.stream.out
		spool.mu.Lock()
		if held := spool.waiting.Len(); held > spoolLimit+MaxLine {
			t.Errorf("%d bytes are held", held)
		}
		spool.mu.Unlock()

		p.stdin.Close()
		<-p.conn.Done()
		p.conn.Close()
		if waited := time.Since(start); waited > stallTimeout {
			t.Errorf("all that took %v", waited)
		}
	})
}

func TestASlowReaderLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPeer(t, textMethods)
		text := strings.Repeat("x", 30_000)
		go func() {
			for id := range 150 {
				fmt.Fprintln(p.stdin, request(id, "echo", text))
			}
		}()
		for id := range 150 {
			time.Sleep(stallTimeout / 2)
			p.expectResult(fmt.Sprint(id), `"`+text+`"`)
		}
	})
}

func TestABrokenOutputEndsTheConnection(t *testing.T) {
	p := newPeer(t, nil)
	p.stdout.Close()
	if _, err := Call[Empty](t.Context(), p.conn, "ask", Empty{}); !errors.Is(err, ErrClosed) {
		t.Fatal(err)
	}
}

// Whatever comes first, the connection answers the line after it.
func FuzzLines(f *testing.F) {
	for _, seed := range []string{
		request(1, "echo", "a"), "", "{}", "[]", "null", "\xff\n\r", `{"id":1e999,"result":1e999}`, `{"id":1,"result":1e999}`,
		`{"id":"","error":{"code":1.5}}`, `{"jsonrpc":"2.0","method":"echo","result":null}`, `{"id":1,"error":{"data":1e999}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, noise []byte) {
		if id := parseStart(noise).refusalID(); !json.Valid(id) {
			t.Fatalf("id %q", id)
		}
		p := newPeer(t, textMethods)
		go fmt.Fprintf(p.stdin, "%s\n%s\n", noise, request(`"last"`, "echo", "here"))
		for string(p.read().Result) != `"here"` {
			continue
		}
	})
}
