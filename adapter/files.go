package adapter

import (
	"cmp"
	"fmt"
	"time"

	"radio-dm-gateway/adapter/conversation"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/roster"
	"radio-dm-gateway/radio"
)

const (
	// hourSaveDelay keeps the save of an acknowledgement's charge out of the message's way, and lets a quick reply's save cover it.
	hourSaveDelay = 5 * time.Second
	// recordBacklog bounds the traffic rows that wait for a stuck disk.
	recordBacklog = 200
)

// files is the shell's side towards the data folder.
type files struct {
	shell *shell
	disk  *disk
	// hourDue is when the budget's changes are to be saved.
	hourDue time.Time
	// attached says that a serial radio takes us for its client. inTouch wrote or read shortly before an earlier run died so.
	attached bool
	inTouch  map[radio.NodeID]bool
}

func (f *files) load(now time.Time) error {
	s, store := f.shell, f.disk.store
	var pins roster.Pins
	if err := store.Load(pinsName, formatVersion, &pins); err != nil {
		return fmt.Errorf("cannot read the pinned keys, and will not trust anew: %w", err)
	}
	s.now, s.roster = now, roster.New(s.config.Driver, s.program, s.config.Allowed, pins)
	s.roster.ListGuests(s.config.Guests)
	if err := f.loadNames(); err != nil {
		return err
	}
	if err := f.loadPeople(); err != nil {
		return err
	}
	var hour hourDocument
	if err := store.Load(hourName, formatVersion, &hour); err != nil {
		return fmt.Errorf("cannot read the hour's count: %w", err)
	}
	f.attached, f.inTouch = hour.Attached, map[radio.NodeID]bool{}
	for _, spent := range redate(hour.Hour, fromWall).Spent {
		f.inTouch[spent.Node] = hour.Attached && now.Sub(spent.At) < 24*time.Hour
	}
	for _, id := range s.roster.IDs() {
		seen, err := loadSeen(store, id)
		if err != nil {
			return err
		}
		s.resume(id, seen)
	}
	kept, err := f.loadOutboxes()
	if err != nil {
		return err
	}
	s.outbox.Restore(now, hour.Hour, kept)
	for _, id := range s.roster.IDs() {
		s.admit(id)
	}
	for id := range kept {
		if s.roster.Node(id).Forgotten {
			s.outbox.Withdraw(now, id, event.Forgotten, conversation.Drop{}.Matches)
		} else if !s.notifies(id) {
			s.outbox.Withdraw(now, id, event.NoNotices, conversation.Drop{Class: event.Notice}.Matches)
		}
	}
	return nil
}

// loadOutboxes also takes the texts of nodes that are not allowed now, so that they expire or go when that changes.
func (f *files) loadOutboxes() (map[radio.NodeID]delivery.Kept, error) {
	s, kept := f.shell, map[radio.NodeID]delivery.Kept{}
	names, err := f.disk.store.List(outboxFolder)
	if err != nil {
		return nil, fmt.Errorf("cannot read the answers kept: %w", err)
	}
	for _, name := range names {
		contact, err := s.config.Driver.ParseNode("!" + name)
		if err != nil {
			contact.ID = radio.NodeID(name) // another family's
		}
		var document outboxDocument
		err = f.disk.store.Load(outboxName(contact.ID), outboxVersion, &document)
		texts, unsound := document.texts()
		if err = cmp.Or(err, unsound); err != nil && s.roster.Allows(contact.ID) {
			return nil, fmt.Errorf("cannot read the answers kept for %s: %w", contact.ID, err)
		} else if err == nil && len(texts) > 0 {
			kept[contact.ID] = delivery.Kept{Key: cmp.Or(document.Key, s.roster.Node(contact.ID).Key), Texts: texts}
		}
	}
	return kept, nil
}

func loadSeen(store Store, id radio.NodeID) (seen seenDocument, err error) {
	if err := store.Load(seenName(id), formatVersion, &seen); err != nil {
		return seen, fmt.Errorf("cannot read which packets of %s were seen, so one could run twice: %w", id, err)
	}
	return seen, nil
}

func (f *files) readSeen(id radio.NodeID, then func(seenDocument, error)) {
	loaded := make(chan seenDocument, 1)
	f.disk.submit("", func() error {
		seen, err := loadSeen(f.disk.store, id)
		loaded <- seen
		return err
	}, f.inside(func(err error) {
		if err != nil {
			then(seenDocument{}, err)
		} else {
			then(<-loaded, nil)
		}
	}))
}

// takeInTouch is for a new link, which a serial radio keeps open even if we die.
func (f *files) takeInTouch() map[radio.NodeID]bool {
	inTouch := f.inTouch
	if f.inTouch, f.attached = nil, f.shell.config.Serial; f.attached && len(inTouch) > 0 {
		f.saveHour(nil)
	}
	return inTouch
}

// inside makes a waiter run as the state's owner, unless the gateway has closed.
func (f *files) inside(then func(error)) func(error) {
	if then == nil {
		return nil
	}
	return func(err error) { f.shell.do(func() { then(err) }) }
}

// save writes a document as it stands when its turn comes, so saves that pile up cost one write.
func (f *files) save(name string, version int, snapshot func() any, then func(error)) {
	f.disk.submit(name, func() error {
		f.shell.mu.Lock()
		document := snapshot()
		f.shell.mu.Unlock()
		return f.disk.store.Save(name, version, document)
	}, then)
}

func (f *files) savePins(then func(error)) {
	f.save(pinsName, formatVersion, func() any { return f.shell.roster.Pins() }, f.inside(then))
}

// savePin lets a node's new key count once it is on disk, and otherwise takes it back.
func (f *files) savePin(id radio.NodeID, then func(error)) {
	f.shell.admit(id)
	f.savePins(func(err error) {
		if f.shell.roster.Saved(id, err) {
			// A write that was given up on may still finish.
			f.savePins(nil)
		}
		f.shell.admit(id)
		then(err)
	})
}

func (f *files) saveSeen(t *talk, ticket int) {
	var then func(error)
	if ticket != 0 {
		then = func(err error) {
			s := f.shell
			facts := conversation.Facts{Usage: s.outbox.Usage(s.now), Unsent: s.outbox.Progress(s.now, t.node).Unsent, Faults: s.faultCodes()}
			s.tell(t.node, conversation.Saved{Ticket: ticket, Failed: err != nil || f.disk.fault() != nil, Facts: facts})
		}
	}
	f.save(seenName(t.node), formatVersion, func() any {
		document := seenDocument{f.shell.roster.Packets(t.node), t.Memory()}
		// An answer that is not on disk yet would be lost in a kill, so it is still owed.
		_, unsaved := f.disk.backlog(outboxName(t.node))
		t.savedOwed = document.Owed || t.savedOwed && unsaved
		document.Owed, document.Leftover = t.savedOwed, toWall(document.Leftover)
		return document
	}, f.inside(then))
}

// saveOutbox calls done even if the gateway has closed.
func (f *files) saveOutbox(id radio.NodeID, done func()) {
	s := f.shell
	f.save(outboxName(id), outboxVersion, func() any {
		if t := s.talks[id]; t != nil && t.savedOwed && !t.Memory().Owed {
			f.saveSeen(t, 0)
		}
		return newOutboxDocument(s.outbox.Kept(id))
	}, func(error) {
		if done != nil {
			done()
		}
	})
}

func (f *files) saveHour(then func()) {
	var waiter func(error)
	if f.hourDue = (time.Time{}); then != nil {
		waiter = f.inside(func(error) { then() })
	}
	f.save(hourName, formatVersion, func() any {
		return hourDocument{redate(f.shell.outbox.Hour(), toWall), f.attached}
	}, waiter)
}

// saveHourIfDue returns when to be called again, if at all.
func (f *files) saveHourIfDue() time.Time {
	switch now := f.shell.now; {
	case !f.shell.outbox.HourUnsaved():
		f.hourDue = time.Time{}
	case f.hourDue.IsZero():
		f.hourDue = now.Add(hourSaveDelay)
	case !now.Before(f.hourDue):
		f.saveHour(nil)
	}
	return f.hourDue
}

func (f *files) saveAtClose() {
	detaches := f.attached && f.inTouch == nil
	if f.attached = f.attached && !detaches; detaches || f.shell.outbox.HourUnsaved() {
		f.saveHour(nil)
	}
}

func (f *files) record(node radio.NodeID, direction string, bytes int) {
	if jobs, _ := f.disk.backlog(""); jobs < recordBacklog+2*len(f.shell.talks) {
		at := f.shell.now
		f.disk.submit("", func() error { return f.disk.store.Record(string(node), direction, bytes, at) }, nil)
	}
}
