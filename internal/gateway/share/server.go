// Package share serves the radio's own protocol to apps while the gateway holds
// the radio. It lies between the stream and the driver. Whatever its lists do
// not name, an app can neither send nor see.
package share

import (
	"bufio"
	"context"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/radio"
)

const (
	maxClients = 8
	// maxUnread is how far a client may fall behind before it is dropped.
	maxUnread = 256 << 10
	// firstFrameTimeout frees the place of a connection that never speaks.
	firstFrameTimeout = 30 * time.Second
	listenRetry       = 5 * time.Second
)

// Config is the owner's settings. The zero Config is off.
type Config struct {
	Address netip.AddrPort
	// Admin lets apps change settings, channels and contacts.
	Admin bool
}

// State is what status shows. The counts start when the gateway does.
type State struct {
	Address string `json:"address"`
	// Error is why nothing listens there.
	Error   string `json:"error,omitempty"`
	Clients int    `json:"clients"`
	Texts   int    `json:"texts"`
	// Refused counts requests, and Dropped the clients that were too slow.
	Refused     int    `json:"refused"`
	LastRefusal string `json:"last_refusal,omitempty"`
	Dropped     int    `json:"dropped"`
}

// Findings says what keeps the apps out.
func (s State) Findings() []radio.Finding {
	if s.Error == "" {
		return nil
	}
	return []radio.Finding{{
		Code: "share-not-listening", Severity: radio.Warning, Problem: "The radio is not shared: " + s.Error + ".",
		Fix: "Close the program that has that port, or set share to another address.",
	}}
}

// family is one radio protocol.
type family interface {
	// relay passes what the radio says to the driver, and to the clients, until the line fails.
	relay(l *line) error
	// write takes whole frames from the driver.
	write(l *line, frames []byte) error
	// read returns a client's next frame. Anything else is an error, so that a web page cannot post frames here.
	read(from *bufio.Reader) ([]byte, error)
	handle(c *client, frame []byte)
	// goodbye is the last thing written to a radio.
	goodbye() []byte
}

// Server shares one radio, through all its sessions.
type Server struct {
	Config
	driver radio.Driver
	status func() adapter.Status
	log    *slog.Logger
	family family
	ctx    context.Context
	stop   context.CancelFunc
	work   sync.WaitGroup
	// appTurn lets one app at a time compete with the driver. It guards lastPacket.
	appTurn    semaphore
	lastPacket time.Time

	// mu guards the rest, the clients' fields and the family's.
	mu      sync.Mutex
	line    *line
	reopen  *time.Timer
	clients map[*client]bool
	inbox   inbox
	state   State
}

// New returns a server that does nothing until its Open and Start are called. status says who is allowed.
func New(config Config, driver radio.Driver, status func() adapter.Status, log *slog.Logger) *Server {
	s := &Server{
		Config: config, driver: driver, status: status, log: log, appTurn: make(semaphore, 1),
		clients: map[*client]bool{}, state: State{Address: config.Address.String()},
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	if s.family = newMeshtastic(s); driver.Name == meshcore.Driver.Name {
		s.family = newMeshCore(s)
	}
	return s
}

// Start listens until Close. A port that is taken stops nothing else, and is tried again.
func (s *Server) Start() {
	listener := s.listen()
	s.work.Go(func() {
		for ; listener == nil; listener = s.listen() {
			if !sleep(s.ctx, listenRetry) {
				return
			}
		}
		context.AfterFunc(s.ctx, func() { _ = listener.Close() })
		if m, announced := s.family.(*meshtastic); announced && !s.Address.Addr().IsLoopback() {
			s.work.Go(m.announce)
		}
		for s.ctx.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				s.admit(conn, conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap())
			} else {
				sleep(s.ctx, time.Second)
			}
		}
	})
}

func (s *Server) listen() net.Listener {
	listener, err := net.Listen("tcp", s.Address.String())
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.state.Error = ""
		s.log.Info("sharing the radio", "address", s.Address)
	} else if s.state.Error == "" {
		s.state.Error = err.Error()
		s.log.Warn("the radio is not shared yet", "error", err)
	}
	return listener
}

// Close drops the clients. A nil Server has none.
func (s *Server) Close() {
	if s != nil {
		s.stop()
		s.work.Wait()
	}
}

// State is zero for a nil Server.
func (s *Server) State() State {
	if s == nil {
		return State{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state.Clients = len(s.clients)
	return s.state
}

// refused notes a reason for status. The caller holds mu.
func (s *Server) refused(why string) {
	s.state.Refused++
	s.state.LastRefusal = why
}

func (s *Server) admit(conn net.Conn, from netip.Addr) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !isPrivate(from):
		s.refused(from.String() + " is not a private address")
	case len(s.clients) >= maxClients:
		s.refused("eight apps are connected already")
	default:
		c := &client{server: s, conn: conn, address: from, wake: make(chan struct{}, 1)}
		s.clients[c] = true
		s.work.Go(c.readLoop)
		s.work.Go(c.writeLoop)
		return
	}
	_ = conn.Close()
}

// client is one app's connection.
type client struct {
	server  *Server
	conn    net.Conn
	address netip.Addr
	wake    chan struct{}

	unread []byte
	gone   bool
	// name is empty until its handshake. cursor is its place in the inbox.
	name   string
	cursor int
	// oldFormat says that it knows only MeshCore's first format of a message.
	oldFormat bool
}

// send never waits. It does nothing for a nil client. The caller holds mu.
func (c *client) send(frames []byte) {
	switch {
	case c == nil || c.gone:
	case len(c.unread) > maxUnread:
		c.server.state.Dropped++
		c.gone = true
		_ = c.conn.Close()
	default:
		c.unread = append(c.unread, frames...)
		select {
		case c.wake <- struct{}{}:
		default:
		}
	}
}

func (c *client) writeLoop() {
	for range c.wake {
		c.server.mu.Lock()
		frames := c.unread
		c.unread = nil
		c.server.mu.Unlock()
		_, _ = c.conn.Write(frames) // readLoop meets the same failure
	}
}

func (c *client) readLoop() {
	s := c.server
	defer context.AfterFunc(s.ctx, func() { _ = c.conn.Close() })()
	_ = c.conn.SetReadDeadline(time.Now().Add(firstFrameTimeout))
	for from := bufio.NewReader(c.conn); s.ctx.Err() == nil; {
		frame, err := s.family.read(from)
		if err != nil {
			break
		}
		_ = c.conn.SetReadDeadline(time.Time{})
		s.family.handle(c, frame)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = c.conn.Close()
	s.inbox.leave(c)
	c.gone, c.unread = true, nil
	close(c.wake)
	delete(s.clients, c)
}

// broadcast sends to each client that has shaken hands. The caller holds mu.
func (s *Server) broadcast(frames []byte) {
	for c := range s.clients {
		if c.name != "" {
			c.send(frames)
		}
	}
}
