package meshtastic

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/internal/sim/firmware"
	"radio-dm-gateway/internal/sim/medium"
	"radio-dm-gateway/meshtastic/wire"
)

const (
	// After this much quiet the radio looks at its input only every pollInterval.
	alertFor     = 2 * time.Second
	pollInterval = 250 * time.Millisecond
	idleLimit    = 15 * time.Minute
	// maxPayload is the firmware's buffer: a frame with more does not parse.
	maxPayload = 233
)

// client is one connection.
type client struct {
	port *firmware.Port
	// configured is set once a handshake has ended, and packets flow.
	configured bool
	lastInput  time.Time
	lastText   time.Time
	recentIDs  []uint32
	telemetry  *medium.Event
}

// Attach implements firmware.Radio.
func (r *Radio) Attach(port *firmware.Port) {
	if r.client != nil {
		r.detach()
	}
	r.client = &client{port: port, lastInput: r.air.Now()}
	r.log("Serial console ready")
	go r.serve(r.client)
}

func (r *Radio) detach() {
	r.client.telemetry.Cancel()
	r.client.port.Close()
	r.client = nil
}

// endSession closes a socket, but a serial line only falls silent.
func (r *Radio) endSession() {
	r.client.configured = false
	r.client.telemetry.Cancel()
	if !r.client.port.Serial {
		r.detach()
	}
}

func (r *Radio) serve(c *client) {
	whileAttached := func(f func()) {
		r.air.Do(func() {
			if r.client == c {
				f()
			}
		})
	}
	stream := bufio.NewReader(c.port)
	for {
		body, err := readFrame(stream)
		if err != nil {
			// Nothing tells a radio that the program on its serial line has gone.
			if !c.port.Serial {
				whileAttached(r.detach)
			}
			return
		}
		message := &wire.ToRadio{}
		if proto.Unmarshal(body, message) != nil || len(message.GetPacket().GetDecoded().GetPayload()) > maxPayload {
			continue
		}
		var nextPoll time.Duration
		whileAttached(func() {
			if r.air.Now().Sub(c.lastInput) > alertFor {
				nextPoll = time.Duration(r.air.Rand.Int64N(int64(pollInterval)))
			}
		})
		c.port.Pause(nextPoll)
		whileAttached(func() { r.handle(message) })
	}
}

// readFrame has the firmware's faults: a stray marker byte hides the frame
// after it, and half a frame swallows the next.
func readFrame(stream *bufio.Reader) ([]byte, error) {
	for {
		first, err := stream.ReadByte()
		if err != nil {
			return nil, err
		}
		if first != 0x94 {
			continue
		}
		if second, _ := stream.ReadByte(); second != 0xC3 {
			continue
		}
		var size uint16
		if err := binary.Read(stream, binary.BigEndian, &size); err != nil {
			return nil, err
		}
		if size <= wire.MaxBody {
			body := make([]byte, size)
			_, err := io.ReadFull(stream, body)
			return body, err
		}
	}
}

func (r *Radio) handle(message *wire.ToRadio) {
	r.client.lastInput = r.air.Now()
	switch body := message.Body.(type) {
	case *wire.ToRadio_WantConfig:
		r.handshake(body.WantConfig)
	case *wire.ToRadio_Disconnect:
		r.endSession()
	case *wire.ToRadio_Heartbeat:
		if body.Heartbeat.GetNonce() == 1 && r.version >= sinceHeartbeatInfo {
			r.announce(wire.Broadcast)
		} else if r.version >= sinceHeartbeatReply {
			r.write(r.queueStatus(0, wire.Reason_REASON_NONE))
		}
	case *wire.ToRadio_Packet:
		r.takePacket(body.Packet)
	}
}

// everyMinute reports the radio's own load, and ends a session that has been idle too long.
func (r *Radio) everyMinute() {
	c := r.client
	c.telemetry.Cancel()
	c.telemetry = r.air.After(time.Minute, func() {
		if r.air.Now().Sub(c.lastInput) >= idleLimit && (c.port.Serial || r.version >= sinceIdleClose) {
			r.endSession()
			return
		}
		report := &wire.Telemetry{Time: r.clock(), Body: &wire.Telemetry_Metrics{Metrics: r.metrics()}}
		r.toClient(&wire.Packet{
			From: r.number, To: wire.Broadcast, Id: r.newID(), RxTime: r.clock(), HopLimit: r.settings.LoRa.HopLimit,
			Body: decoded(wire.Port_PORT_TELEMETRY, encode(report)),
		})
		r.everyMinute()
	})
}

func (r *Radio) connected() bool { return r.client != nil && r.client.configured }

// toClient passes a packet on, or keeps it for the next client.
func (r *Radio) toClient(packet *wire.Packet) {
	if r.connected() {
		r.log("Forwarding to phone (id=0x%08x fr=0x%08x)", packet.Id, packet.From)
		r.write(&wire.FromRadio{Body: &wire.FromRadio_Packet{Packet: packet}})
		return
	}
	if len(r.backlog) > 0 && len(r.backlog) >= r.settings.Backlog && packet.GetDecoded().GetPort() == wire.Port_PORT_TEXT {
		r.backlog = slices.Delete(r.backlog, 0, 1)
	}
	if len(r.backlog) < r.settings.Backlog {
		r.backlog = append(r.backlog, packet)
	}
}

// tell passes on what is of no use to a later client.
func (r *Radio) tell(message *wire.FromRadio) {
	if r.connected() {
		r.write(message)
	}
}

// write ignores failure, as the firmware does: a packet for a dead socket is lost.
func (r *Radio) write(message *wire.FromRadio) { _ = wire.Write(r.client.port, message) }

// log writes a coloured line between the frames of a serial line.
func (r *Radio) log(format string, args ...any) {
	if c := r.client; c != nil && c.port.Serial && (!c.configured || r.version < since28) {
		uptime := int(r.air.Now().Sub(r.booted).Seconds())
		fmt.Fprintf(c.port, "\x1b[34mDEBUG\x1b[0m | ??:??:?? %d [Router] \x1b[34m%s\x1b[0m\r\n", uptime, fmt.Sprintf(format, args...))
	}
}
