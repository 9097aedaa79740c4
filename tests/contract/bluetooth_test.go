package contract_test

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"path"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"radio-dm-gateway/internal/gateway/ble"
	"radio-dm-gateway/internal/gateway/ble/bletest"
	"radio-dm-gateway/radio"
)

var allOverBluetooth = flag.Bool("bluetooth", false, "play every story over Bluetooth, where a simulated hour takes seconds")

// bluetoothStories is set while TestOverBluetooth runs.
var bluetoothStories bool

// TestOverBluetooth plays the stories that lean on the link again, with every frame passing through D-Bus.
func TestOverBluetooth(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("Bluetooth is for Linux only")
	}
	bluetoothStories = true
	defer func() { bluetoothStories = false }()
	for _, story := range []func(*testing.T){
		TestADeadLinkOrARebootIsNoticedWithinThirtySecondsAndMended,
		TestAfterDisconnectingNothingIsHandedOverOrSent,
		TestAStuckRadioHostOrDiskDoesNotHoldUpDisconnecting,
		TestARadioThatCannotProveASenderIsRefusedWithItsRemedy,
		TestAPinnedContactThatTheRadioLacksIsPutBackOnConnecting,
		TestAnAllowedNodeIsAnswered,
		TestAStrangerGetsNothing,
		TestOnlyAnEncryptedDirectMessageByRadioIsHeard,
		TestSeenPacketsSurviveAReconnectARestartAndAKill,
		TestAYoungerBacklogIsRun,
		TestAReplyBecomesPlainTextInWholeSentences,
		TestAnApprovedCommandRunsOnce,
		TestAQuestionMustFitOnePartToTheByte,
		TestTheNextPartFollowsTheAcknowledgement,
		TestALostPartIsSentAgainAloneAndHoldsUpNoOther,
		TestAPartThatIsSentAgainAfterAReconnectIsShownOnce,
		TestAProxyMayReorderAPacketsFields,
	} {
		name := runtime.FuncForPC(reflect.ValueOf(story).Pointer()).Name()
		t.Run(strings.TrimPrefix(path.Ext(name), "."), story)
	}
}

// bluetooth carries a world's frames through the real transport and a stand-in for BlueZ.
// Sockets cannot live in virtual time, so each frame is taken out of the bubble and
// brought back by one blocking call, during which the bubble's clock stands still.
type bluetooth struct {
	t      *testing.T
	bluez  *bletest.BlueZ
	driver radio.Driver

	mu    sync.Mutex
	jobs  chan func()
	done  chan struct{}
	dials int
}

// newBluetooth must be called outside the bubble. It is nil for a story on a cable.
func newBluetooth(t *testing.T, driver radio.Driver) *bluetooth {
	if !bluetoothStories && !*allOverBluetooth {
		return nil
	}
	b := &bluetooth{t: t, bluez: bletest.Start(t), driver: driver, jobs: make(chan func()), done: make(chan struct{})}
	go func() {
		for job := range b.jobs {
			job()
			b.done <- struct{}{}
		}
	}()
	t.Cleanup(func() { close(b.jobs) })
	return b
}

func (b *bluetooth) outside(job func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.jobs <- job
	<-b.done
}

// carry puts Bluetooth between the gateway and a radio's stream.
func (b *bluetooth) carry(firmware io.ReadWriteCloser, meshCore bool) (io.ReadWriteCloser, error) {
	c := &carried{bluetooth: b, firmware: firmware, meshCore: meshCore}
	var err error
	b.outside(func() {
		b.dials++
		c.chip.PipeReader, c.toChip = io.Pipe()
		address := fmt.Sprintf("C0:00:00:00:%02X:%02X", b.dials>>8, b.dials&0xff)
		b.bluez.Add(&bletest.Radio{Address: address, MeshCore: meshCore, Bonded: true, Firmware: func() io.ReadWriteCloser { return &c.chip }})
		c.stream, err = ble.BlueZ{Bus: b.bluez.Bus}.Dial(b.t.Context(), b.driver, address)
	})
	return c, err
}

type carried struct {
	*bluetooth
	firmware, stream io.ReadWriteCloser
	meshCore         bool
	// chip is the stand-in's end, which reads what is written to toChip.
	chip struct {
		*io.PipeReader
		recorder
	}
	toChip *io.PipeWriter
	unread bytes.Reader
}

type recorder struct{ written []byte }

func (r *recorder) Write(data []byte) (int, error) {
	r.written = append(r.written, data...)
	return len(data), nil
}

func (c *carried) Read(into []byte) (int, error) {
	if c.unread.Len() == 0 {
		frame, _, err := bletest.ReadFrame(c.firmware, c.meshCore)
		if err != nil {
			return 0, err
		}
		arrived := make([]byte, len(frame))
		c.outside(func() {
			_, _ = c.toChip.Write(frame)
			_, err = io.ReadFull(c.stream, arrived)
		})
		if err != nil {
			return 0, err
		}
		c.unread.Reset(arrived)
	}
	return c.unread.Read(into)
}

func (c *carried) Write(data []byte) (n int, err error) {
	var arrived []byte
	c.outside(func() {
		n, err = c.stream.Write(data)
		c.bluez.Change(func() { arrived, c.chip.written = c.chip.written, nil })
	})
	if err == nil {
		_, err = c.firmware.Write(arrived)
	}
	return n, err
}

func (c *carried) Close() error {
	c.outside(func() { _ = c.stream.Close() })
	return c.firmware.Close()
}
