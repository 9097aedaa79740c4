package main

import (
	"encoding/binary"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"radio-dm-gateway/meshtastic/wire"
)

// tap stands between the gateway and the simulated radio and adds packets of
// its own, since the simulated air takes seconds to carry one.
type tap struct {
	net.Listener
	mu      sync.Mutex
	gateway net.Conn
}

func newTap(radioAddress string) (*tap, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	t := &tap{Listener: listener}
	go t.relay(radioAddress)
	return t, nil
}

// relay passes on whole frames, so that inject never lands inside one.
func (t *tap) relay(radioAddress string) {
	gateway, err := t.Accept()
	if err != nil {
		return
	}
	defer gateway.Close()
	radio, err := net.Dial("tcp", radioAddress)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(radio, gateway)
		_ = radio.Close()
	}()
	for frame := make([]byte, 4+wire.MaxBody); ; {
		if _, err := io.ReadFull(radio, frame[:4]); err != nil {
			return
		}
		end := 4 + int(binary.BigEndian.Uint16(frame[2:]))
		if _, err := io.ReadFull(radio, frame[4:end]); err != nil {
			return
		}
		t.mu.Lock()
		t.gateway = gateway
		_, _ = gateway.Write(frame[:end])
		t.mu.Unlock()
	}
}

// inject hands the gateway a packet as a radio would.
func (t *tap) inject(packet *wire.Packet) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return wire.Write(t.gateway, &wire.FromRadio{Body: &wire.FromRadio_Packet{Packet: packet}})
}

// directMessage is encrypted to a key that follows from its sender's number.
func directMessage(from, to uint32, text string) *wire.Packet {
	return &wire.Packet{
		From: from, To: to, Id: rand.Uint32() | 1, RxTime: uint32(time.Now().Unix()), HopStart: 3, HopLimit: 3,
		PkiEncrypted: true, PublicKey: binary.BigEndian.AppendUint32(make([]byte, 28), from), Transport: wire.Transport_TRANSPORT_LORA,
		Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_TEXT, Payload: []byte(text)}},
	}
}
