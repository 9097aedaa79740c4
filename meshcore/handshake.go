package meshcore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"radio-dm-gateway/radio"
)

func open(ctx context.Context, stream io.ReadWriteCloser) (radio.Conn, error) {
	c := newConn(stream, radio.TapOf[[]byte](ctx))
	stop := context.AfterFunc(ctx, func() { c.end(ctx.Err()) })
	err := c.shakeHands()
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		c.end(err)
		return nil, fmt.Errorf("no handshake with a MeshCore companion radio: %w", err)
	}
	go c.run()
	return c, nil
}

func (c *Conn) shakeHands() error {
	device, err := c.greet()
	if err != nil {
		return err
	}
	frame, err := c.ask(appStart(), ansSelfInfo)
	if err != nil {
		return err
	}
	c.device, c.self = device, parseSelfInfo(frame)
	if c.self.key.IsZero() {
		return errors.New("it reports no public key")
	}
	modem := c.self.modem
	if !modem.isLoRa() {
		return fmt.Errorf("it reports impossible parameters (%d kHz, %s)", modem.kHz, modem)
	}
	if err := c.setClockIfBehind(); err != nil {
		return err
	}
	if err := c.refresh(); err != nil {
		return err
	}
	if err := c.checkUptime(); err != nil {
		return err
	}
	c.measureLoad()
	c.inbox.settled = c.damage.Load() // a board that has just started writes noise
	c.info = radio.Info{
		Self:      idOf(c.self.key),
		Key:       c.self.key,
		Name:      c.self.name,
		Family:    "MeshCore",
		Position:  c.self.position,
		Firmware:  strings.TrimSpace(device.version + " " + device.model),
		Region:    fmt.Sprintf("%.3f MHz", float64(modem.kHz)/1000),
		Modem:     modem.String(),
		DutyCycle: modem.dutyCycle(),
		Cost:      func(textBytes, relays int) radio.Cost { return modem.cost(textBytes, relays, device.hopBytes) },
	}
	return c.Err()
}

// greet repeats its query, because opening a serial port can reset the board,
// which then misses what is written while it starts.
func (c *Conn) greet() (deviceInfo, error) {
	const repeatEvery = 2 * time.Second
	defer c.watchdog().Stop()
	for {
		if err := c.write([]byte{cmdDeviceQuery, clientLevel}); err != nil {
			return deviceInfo{}, err
		}
		for again := time.After(repeatEvery); again != nil; {
			select {
			case frame := <-c.frames:
				if frame[0] == ansDeviceInfo {
					return parseDeviceInfo(frame), nil
				}
			case <-again:
				again = nil
			case <-c.life.Done():
				return deviceInfo{}, c.Err()
			}
		}
	}
}

func (c *Conn) readClock() (uint32, error) {
	frame, err := c.ask([]byte{cmdGetClock}, ansClock)
	if err != nil {
		return 0, err
	}
	return le.Uint32(frame[1:]), nil
}

// setClockIfBehind keeps peers from taking our adverts for replays. After a
// power cut the clock restarts from the last change to a contact.
func (c *Conn) setClockIfBehind() error {
	const rounding = 1
	clock, err := c.readClock()
	if now := time.Now().Unix(); err == nil && now > int64(clock)+rounding {
		c.table.listedAt = 0                       // a contact may have been dated before the last listing
		_, _ = c.ask(setClock(uint32(now)), ansOK) // messages need no clock, so a refusal is no obstacle
	}
	return err
}

func (c *Conn) updateFindings() {
	var findings []radio.Finding
	device := c.device
	warn := func(code, problem, fix string) {
		findings = append(findings, radio.Finding{Code: code, Severity: radio.Warning, Problem: problem, Fix: fix})
	}
	if device.maxContacts > 0 && c.table.size() >= device.maxContacts {
		warn("contacts-full", fmt.Sprintf("The radio's contact table is full (%d), so a node that it lacks may be unable to pair or to be heard.", device.maxContacts), makeRoom)
	}
	if shared, found := c.table.sharedPrefix(); found {
		warn("prefix-twins", fmt.Sprintf("Two contacts have keys that start with %x, so neither is heard or answered.", shared), removeTwin)
	}
	if device.repeats {
		warn("client-repeat", "The radio repeats other people's packets, and the airtime budget does not count them.",
			"Turn off repeat mode in the MeshCore app.")
	}
	if c.self.modem.dutyCycle() == strictestDutyCycle {
		warn("strict-band", "In Europe this frequency and bandwidth allow 3.6 seconds on air an hour.",
			"If your mesh allows it, choose a preset within 869.4 to 869.65 MHz in the MeshCore app.")
	}
	c.findings.Store(&findings)
}
