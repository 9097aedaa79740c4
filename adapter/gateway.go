package adapter

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"radio-dm-gateway/radio"
)

// hostPatience is how long a call to the host may go unanswered.
const hostPatience = 5 * time.Second

// Gateway applies the rules for one radio and one host. Its methods are safe
// for concurrent use and take effect in the order they are called.
//
// All state belongs to whoever is inside do. Nothing waits there: the radio,
// the host and the disk are called on other goroutines, which come back
// through do with the result.
type Gateway struct {
	config Config
	traits Traits
	host   Host
	log    *slog.Logger
	ctx    context.Context
	cancel context.CancelFunc
	calls  sync.WaitGroup

	mu     sync.Mutex
	closed bool
	// conn is nil while the link is down; info outlives it.
	conn   radio.Conn
	info   radio.Info
	outage outage

	peers map[radio.NodeID]*peer
	// foreignPins were stored under another family of radios, and are kept for its return.
	foreignPins []pin

	pairing pairing
	drops   drops
	disk    disk
	budget  budget
	air     scheduler
}

// New loads what the store holds, and fails if any of it is unreadable. It
// writes and sends nothing, so a Gateway that never gets a link also serves to
// list, trust and forget nodes.
func New(config Config, traits Traits, host Host, store Store, log *slog.Logger) (*Gateway, error) {
	config.ChunkBytes = min(config.ChunkBytes, config.Driver.MaxText)
	traits.Program = cmp.Or(traits.Program, "radio-dm-gateway")
	g := &Gateway{
		config: config, traits: traits, host: host, log: log,
		peers: map[radio.NodeID]*peer{},
		drops: drops{counts: map[string]int{}, logged: map[dropKey]time.Time{}},
		disk:  disk{store: store, failed: map[string]*diskJob{}},
		air:   scheduler{tries: map[uint64]*try{}},
	}
	if err := g.load(); err != nil {
		return nil, err
	}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	return g, nil
}

// do runs change as the state's one owner, then sends whatever has become due.
func (g *Gateway) do(change func()) (open bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return false
	}
	change()
	g.schedule()
	return true
}

// callHost runs call outside the state, then the function that it returns inside.
func (g *Gateway) callHost(call func(ctx context.Context) (then func())) {
	g.calls.Go(func() {
		ctx, cancel := context.WithTimeout(g.ctx, hostPatience)
		defer cancel()
		if then := call(ctx); then != nil {
			g.do(then)
		}
	})
}

// LinkUp gives the gateway a session with its radio.
func (g *Gateway) LinkUp(conn radio.Conn) {
	g.do(func() {
		g.conn, g.info = conn, conn.Info()
		g.outage.ends()
		g.host.Link(true, "")
		peers := g.allowedPeers()
		for _, p := range peers {
			p.told.delayed = false
			g.reportInterruption(p)
		}
		g.exchangeKeys(peers...)
		g.retryEverything()
	})
}

// LinkDown says that the session has ended.
func (g *Gateway) LinkDown(cause error) {
	g.do(func() {
		g.conn, g.outage.began = nil, time.Now()
		g.host.Link(false, cause.Error())
	})
}

// Hear takes one event from the radio.
func (g *Gateway) Hear(event radio.Event) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return
	}
	// Strangers are most of the traffic, and must not cost a pass over the queue.
	changed := true
	switch event := event.(type) {
	case radio.Message:
		changed = g.admit(event)
	case radio.Heard:
		changed = g.heard(event)
	case radio.Receipt:
		g.receipt(event)
	case radio.Load:
		g.noteLoad(event)
	}
	if changed {
		g.schedule()
	}
}

// Close refuses open questions and saves what is owed. Nothing is handed over
// or sent after it returns.
func (g *Gateway) Close() {
	g.mu.Lock()
	if g.closed {
		g.mu.Unlock()
		return
	}
	for _, p := range g.peers {
		g.dropQuestion(p, reasonClosed)
	}
	if g.budget.unsaved {
		g.saveHour(nil)
	}
	g.closed = true
	g.air.wake.stop()
	g.cancel()
	writing, flushed := g.air.writing, g.flush()
	g.mu.Unlock()

	if writing != nil {
		writing.conn.Close()
	}
	g.calls.Wait()
	<-flushed
}
