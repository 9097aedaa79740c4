package contract_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"
)

// store is a data folder in memory.
type store struct {
	over <-chan struct{}

	mu        sync.Mutex
	documents map[string][]byte
	// rows is the traffic record: "in 5".
	rows []string
	// delay is how long each write takes.
	delay time.Duration
	full  bool
	// mended is closed when a stuck disk goes on.
	mended chan struct{}
	// recordDamaged fails the traffic record alone.
	recordDamaged bool
	// unwritable is the one document that cannot be saved.
	unwritable string
}

func newStore(over <-chan struct{}) *store { return &store{over: over, documents: map[string][]byte{}} }

func (s *store) change(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *store) fills()                 { s.change(func() { s.full = true }) }
func (s *store) slows(by time.Duration) { s.change(func() { s.delay = by }) }

func (s *store) sticks() {
	s.change(func() {
		if s.mended == nil {
			s.mended = make(chan struct{})
		}
	})
}

func (s *store) mends() {
	s.change(func() {
		if s.mended != nil {
			close(s.mended)
		}
		s.full, s.delay, s.mended = false, 0, nil
	})
}

// snapshot is a healthy disk with what this one has finished writing.
func (s *store) snapshot() *store {
	after := newStore(s.over)
	s.change(func() { after.documents = maps.Clone(s.documents) })
	return after
}

func (s *store) write(effect func()) (err error) {
	s.mu.Lock()
	delay, mended := s.delay, s.mended
	s.mu.Unlock()
	if mended != nil {
		select {
		case <-mended:
		case <-s.over:
		}
	}
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-s.over:
		}
	}
	s.change(func() {
		if s.full {
			err = errors.New("no space left on device")
		} else {
			effect()
		}
	})
	return err
}

func (s *store) Load(name string, _ int, into any) (err error) {
	s.change(func() {
		if content, found := s.documents[name]; found {
			err = json.Unmarshal(content, into)
		}
	})
	return err
}

func (s *store) List(folder string) (names []string, _ error) {
	s.change(func() {
		for name := range s.documents {
			if name, inside := strings.CutPrefix(name, folder+"/"); inside {
				names = append(names, name)
			}
		}
	})
	return names, nil
}

func (s *store) Save(name string, _ int, document any) error {
	content, err := json.Marshal(document)
	s.change(func() {
		if name == s.unwritable {
			err = errors.New("permission denied")
		}
	})
	if err != nil {
		return err
	}
	return s.write(func() { s.documents[name] = content })
}

func (s *store) Record(_, direction string, bytes int, _ time.Time) error {
	var damaged bool
	if s.change(func() { damaged = s.recordDamaged }); damaged {
		return errors.New("the record is damaged")
	}
	return s.write(func() { s.rows = append(s.rows, fmt.Sprint(direction, " ", bytes)) })
}

func (s *store) record() (rows string) {
	s.change(func() { rows = strings.Join(s.rows, ", ") })
	return rows
}

func (s *store) holds(text string) (found bool) {
	s.change(func() {
		for _, content := range s.documents {
			found = found || strings.Contains(string(content), text)
		}
	})
	return found
}

// damages spoils each document whose name starts so.
func (s *store) damages(prefix string) {
	s.change(func() {
		for name := range s.documents {
			if strings.HasPrefix(name, prefix) {
				s.documents[name] = []byte("{")
			}
		}
	})
}
