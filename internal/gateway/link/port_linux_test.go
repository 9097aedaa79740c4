package link

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// plug makes a pseudo-terminal appear under a stable name, as udev does for a
// USB radio. It returns the radio's end, the terminal, and the way to unplug it.
func plug(t *testing.T, name string) (board, terminal *os.File, unplug func()) {
	t.Helper()
	blocking, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer blocking.Close()
	// Only a file that starts out non-blocking can be closed during a read.
	fd, err := unix.Dup(int(blocking.Fd()))
	if err := errors.Join(err, unix.SetNonblock(fd, true), os.Symlink(terminal.Name(), name)); err != nil {
		t.Fatal(err)
	}
	board = os.NewFile(uintptr(fd), "board")
	unplug = func() {
		os.Remove(name)
		board.Close()
		terminal.Close()
	}
	t.Cleanup(unplug)
	return board, terminal, unplug
}

func serialEndpoint(t *testing.T) Endpoint {
	return Endpoint{Driver: meshtastic.Driver, Transport: Serial, Address: filepath.Join(t.TempDir(), "usb-radio")}
}

// answerHandshakes plays a radio that logs between its frames, and holds one text.
func answerHandshakes(board *os.File, text string) {
	var request wire.ToRadio
	for reader := wire.NewReader(board); reader.Read(&request) == nil; {
		if request.GetWantConfig() == 0 {
			continue
		}
		data := &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_TEXT, Payload: []byte(text)}}
		for _, frame := range []*wire.FromRadio{
			{Body: &wire.FromRadio_Identity{Identity: &wire.Identity{Number: 1}}},
			{Body: &wire.FromRadio_Metadata{Metadata: &wire.Metadata{Firmware: []byte("2.7.26")}}},
			{Body: &wire.FromRadio_Config{Config: &wire.Config{Section: &wire.Config_Lora{Lora: &wire.LoRaConfig{}}}}},
			{Body: &wire.FromRadio_ConfigComplete{ConfigComplete: request.GetWantConfig()}},
			{Body: &wire.FromRadio_Packet{Packet: &wire.Packet{From: 2, To: 1, Body: data}}},
		} {
			_, _ = io.WriteString(board, "\x1b[32mINFO\x1b[0m | working\r\n")
			_ = wire.Write(board, frame)
		}
	}
}

// texts is an Observer that passes on what it hears.
type texts chan string

func (texts) LinkUp(radio.Conn) {}
func (texts) LinkDown(error)    {}
func (c texts) Hear(event radio.Event) {
	if message, ok := event.(radio.Message); ok {
		c <- message.Text
	}
}

func (c texts) await(t *testing.T, want string) {
	t.Helper()
	for deadline := time.After(time.Minute); ; {
		select {
		case got := <-c:
			if got == want {
				return
			}
		case <-deadline:
			t.Fatalf("never heard %q", want)
		}
	}
}

func TestSerialRadioThroughRebootAndReplug(t *testing.T) {
	const terminalCodes = "\r\n\x03\x04\x11\x13\x7f\xff"
	endpoint, heard := serialEndpoint(t), make(texts, 64)
	board, _, unplug := plug(t, endpoint.Address)
	go answerHandshakes(board, terminalCodes)
	l, err := Start(t.Context(), Config{Endpoint: endpoint, Dial: Dial, Log: slog.New(slog.DiscardHandler)}, heard)
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	heard.await(t, terminalCodes)

	if err := wire.Write(board, &wire.FromRadio{Body: &wire.FromRadio_Rebooted{Rebooted: true}}); err != nil {
		t.Fatal(err)
	}
	heard.await(t, terminalCodes)

	unplug()
	board, _, _ = plug(t, endpoint.Address)
	go answerHandshakes(board, "back")
	heard.await(t, "back")
}

func TestSerialPortIsExclusiveAndKeepsItsLinesUp(t *testing.T) {
	endpoint := serialEndpoint(t)
	_, terminal, _ := plug(t, endpoint.Address)
	fd := int(terminal.Fd())
	settings, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil {
		t.Fatal(err)
	}
	settings.Cflag |= unix.HUPCL
	if err := unix.IoctlSetTermios(fd, unix.TCSETS, settings); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		stream, err := Dial(t.Context(), endpoint)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Dial(t.Context(), endpoint); !errors.Is(err, ErrPortBusy) {
			t.Errorf("a second open: %v", err)
		}
		stream.Close()
	}
	if settings, err = unix.IoctlGetTermios(fd, unix.TCGETS); err != nil || settings.Cflag&unix.HUPCL != 0 || settings.Cflag&unix.CBAUD != unix.B115200 {
		t.Errorf("settings %+v (%v)", settings, err)
	}
}

func TestCloseInterruptsASerialWrite(t *testing.T) {
	endpoint := serialEndpoint(t)
	board, _, _ := plug(t, endpoint.Address)
	stream, err := Dial(t.Context(), endpoint)
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		_, _ = board.Read(make([]byte, 1))
		stream.Close()
	}()
	if _, err := stream.Write(make([]byte, 1<<20)); !errors.Is(err, os.ErrClosed) {
		t.Error(err)
	}
}

func TestSerialFailuresAreToldApart(t *testing.T) {
	file, silent := serialEndpoint(t), serialEndpoint(t)
	if err := os.WriteFile(file.Address, []byte("notes"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		endpoint Endpoint
		want     error
	}{{serialEndpoint(t), ErrPortMissing}, {file, ErrNotARadio}} {
		if _, err := Open(t.Context(), c.endpoint, Dial); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
	if kept, _ := os.ReadFile(file.Address); string(kept) != "notes" {
		t.Errorf("the file now holds %q", kept)
	}

	plug(t, silent.Address)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	patient := func(_ context.Context, e Endpoint) (io.ReadWriteCloser, error) { return Dial(t.Context(), e) }
	if _, err := Open(ctx, silent, patient); !errors.Is(err, ErrNotARadio) {
		t.Errorf("a silent device: %v", err)
	}
}
