package history

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/radio"
)

const ada = "!aabbccdd"

type rig struct {
	*testing.T
	*Writer
	dir  string
	last event.Exchange
}

func virtual(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, dir: t.TempDir()}
		r.start()
		defer func() { r.Close(nil) }()
		test(r)
	})
}

func (r *rig) start() {
	r.Writer = NewWriter(r.dir, "serve", slog.New(slog.DiscardHandler))
	r.Watch(event.Event{At: time.Now(), Kind: event.LinkUp})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// emit gives the events to a new exchange.
func (r *rig) emit(events ...event.Event) {
	r.last = max(r.last+1, event.Exchange(time.Now().UnixMilli()))
	r.more(events...)
}

func (r *rig) more(events ...event.Event) {
	for _, e := range events {
		e.At, e.Node, e.Exchange = time.Now(), ada, r.last
		r.Watch(e)
	}
}

func reply(kind event.Kind) event.Event {
	return event.Event{Kind: kind, Class: event.Reply, Parts: 1, Part: 1, Air: map[event.Kind]time.Duration{event.Sent: time.Second}[kind]}
}

func (r *rig) answered() {
	r.emit(event.Event{Kind: event.Heard}, event.Event{Kind: event.Accepted}, event.Event{Kind: event.Started}, reply(event.Queued), reply(event.Sent), reply(event.Delivered))
}

func (r *rig) read(within time.Duration) Report {
	r.Helper()
	synctest.Wait()
	report, err := NewReader(r.dir).Read(Query{Since: time.Now().Add(-within), Running: true})
	r.must(err)
	return report
}

func (r *rig) stored() (all []segment, size int64) {
	synctest.Wait()
	all, err := segments(folderIn(r.dir))
	r.must(err)
	for _, s := range all {
		size += s.size()
	}
	return all, size
}

func TestItEndsAt30DaysEvenWhenIdle(t *testing.T) {
	virtual(t, func(r *rig) {
		for range 40 {
			r.answered()
			time.Sleep(24 * time.Hour)
		}
		if kept := len(r.read(2 * MaxAge).Exchanges); kept < 30 || kept > 32 {
			r.Errorf("%d days are kept", kept)
		}
		time.Sleep(MaxAge + 2*segmentAge)
		if all, _ := r.stored(); len(all) > 0 {
			r.Errorf("%d files are left", len(all))
		}
	})
}

func TestItEndsAt16MiBAndIsTheOwnersAlone(t *testing.T) {
	virtual(t, func(r *rig) {
		r.Close(nil)
		for i := range MaxBytes / segmentBytes {
			name := fmt.Sprintf(nameFormat, 2+i, time.Now().Unix(), version)
			r.must(os.WriteFile(filepath.Join(folderIn(r.dir), name), []byte(strings.Repeat(" ", segmentBytes)), 0o600))
		}
		r.start()
		for range 700 {
			r.answered()
		}
		all, size := r.stored()
		if got := len(r.read(time.Hour).Exchanges); size > MaxBytes || size < MaxBytes*9/10 || got != 700 {
			r.Errorf("%d bytes, %d exchanges", size, got)
		}
		for _, path := range []string{folderIn(r.dir), all[len(all)-1].path} {
			if info, _ := os.Stat(path); info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
				r.Errorf("%s is %v", path, info.Mode())
			}
		}
	})
}

func TestATornLineCostsOnlyItself(t *testing.T) {
	virtual(t, func(r *rig) {
		r.answered()
		r.Close(nil)
		all, size := r.stored()
		r.must(os.Truncate(all[0].path, size-9))
		r.start()
		r.answered()
		report := r.read(time.Hour)
		if report.Figures.Whole != 2 || report.Damaged != 1 || !strings.Contains(report.Changes[1].Summary, "killed, or lost power") {
			r.Errorf("%+v", report)
		}
	})
}

func TestWhatABrokenDiskRefusedIsWrittenOnceItIsMended(t *testing.T) {
	virtual(t, func(r *rig) {
		synctest.Wait()
		r.must(errors.Join(os.RemoveAll(folderIn(r.dir)), os.WriteFile(folderIn(r.dir), nil, 0o600)))
		r.answered()
		time.Sleep(time.Hour)
		r.must(os.Remove(folderIn(r.dir)))
		time.Sleep(retryAfter)
		if report := r.read(2 * time.Hour); report.Figures.Whole != 1 {
			r.Errorf("%+v", report)
		}
	})
}

func TestADiskThatHangsHoldsUpNoEvent(t *testing.T) {
	w := &Writer{wake: make(chan struct{}, 1), started: true} // Nothing takes from its queue.
	for range 2 * queueLimit {
		w.Watch(event.Event{Kind: event.Sent, Exchange: 1})
	}
	if len(w.queue) != queueLimit {
		t.Error(len(w.queue))
	}
}

func TestAForgerAddsLittleAndHidesNoTrueMessage(t *testing.T) {
	virtual(t, func(r *rig) {
		doubt := event.Reason(radio.Forgeable)
		for second := range 24 * 3600 / 2 {
			r.Watch(event.Event{At: time.Now(), Kind: event.Dropped, Node: radio.NodeID(fmt.Sprint(second % 1000)), Reason: event.KeyChanged})
			r.emit(event.Event{Kind: event.Heard, Reason: doubt}, event.Event{Kind: event.Dropped, Reason: doubt}, event.Event{Kind: event.Sent, Class: event.News, About: doubt})
			if time.Sleep(2 * time.Second); second%1800 == 0 {
				r.answered()
			}
		}
		report := r.read(MaxAge)
		if _, size := r.stored(); size > MaxBytes/30/8 || report.Figures.Whole != 24 || len(report.Exchanges) != 24*(1+unprovedAnHour) {
			r.Errorf("%d bytes, %d exchanges, %+v", size, len(report.Exchanges), report.Figures)
		}
	})
}

func TestAFlappingLinkAddsLittleAndEndsTrue(t *testing.T) {
	virtual(t, func(r *rig) {
		for range 1000 {
			r.Watch(event.Event{At: time.Now(), Kind: event.LinkUp})
			r.LinkDown(errors.New("lost"), false)
			time.Sleep(time.Second)
		}
		r.Watch(event.Event{At: time.Now(), Kind: event.LinkUp})
		time.Sleep(11 * time.Minute)
		if changes := r.read(time.Hour).Changes; len(changes) > linkChangesAnHour+3 || changes[len(changes)-1].Kind != event.LinkUp {
			r.Errorf("%d changes, the last %+v", len(changes), changes[len(changes)-1])
		}
	})
}

func TestAHostsRetriesAreOneRecordForEachCause(t *testing.T) {
	virtual(t, func(r *rig) {
		r.Close(nil)
		for try := range 101 {
			cause := map[bool]string{false: "no answer on port %d", true: "ham mode %d"}[try == 100]
			NewWriter(r.dir, "serve", nil).Close(fmt.Errorf(cause, try))
			time.Sleep(time.Minute)
		}
		if changes := r.read(2 * time.Hour).Changes; len(changes) != 4 {
			r.Errorf("%+v", changes)
		}
	})
}

func TestAnExchangeThatBeganBeforeSinceIsWhole(t *testing.T) {
	virtual(t, func(r *rig) {
		time.Sleep(20 * time.Hour)
		r.emit(event.Event{Kind: event.Heard}, event.Event{Kind: event.Started}, reply(event.Queued))
		time.Sleep(10 * time.Hour)
		r.more(reply(event.Sent), reply(event.Delivered))
		if report := r.read(time.Hour); len(report.Exchanges) != 1 || report.Figures.Median != 36000 {
			r.Errorf("%+v", report)
		}
	})
}

func TestTheFigures(t *testing.T) {
	virtual(t, func(r *rig) {
		for i := 1; i <= 20; i++ {
			r.emit(event.Event{Kind: event.Started}, reply(event.Queued), reply(event.Sent), reply(event.Sent))
			time.Sleep(time.Duration(i) * time.Second)
			r.more(reply(event.Delivered), reply(event.Queued), reply(event.Sent)) // and a /resend
		}
		for _, reason := range []event.Reason{event.TooOld, event.TooOld, event.TooOld, event.TooOld, event.TooOld, event.Stopped} {
			r.emit(reply(event.Queued), event.Event{Kind: event.Failed, Class: event.Reply, Reason: reason})
		}
		r.emit(reply(event.Queued))
		if got, want := r.read(time.Hour).Figures, (Figures{Answers: 25, Whole: 20, ShareWhole: 0.8, Pending: 1, Median: 10, P95: 19, Air: 1.6}); got != want {
			r.Errorf("%+v", got)
		}
	})
}

func TestAReaderFollowsTheWriterAndNamesALaterFormat(t *testing.T) {
	virtual(t, func(r *rig) {
		reader, query := NewReader(r.dir), Query{Since: time.Now(), Running: true}
		for count := 1; count <= 3; count++ {
			r.answered()
			synctest.Wait()
			if report, err := reader.Read(query); err != nil || len(report.Exchanges) != count || len(report.Exchanges[0].Events) != 6 {
				r.Fatal(report, err)
			}
		}
		r.must(os.WriteFile(filepath.Join(folderIn(r.dir), fmt.Sprintf(nameFormat, 9, time.Now().Unix(), version+1)), nil, 0o600))
		if report, err := reader.Read(query); err == nil || !strings.Contains(err.Error(), "later release") || len(report.Exchanges) != 3 {
			r.Error(report, err)
		}
	})
}

func TestSinceAsPeopleTypeIt(t *testing.T) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.FixedZone("", 3600)) // a Monday
	for want, forms := range map[string][]string{
		"2027-01-04 10:00": {"2h", "2H", " 2 hours ago\r\n", `"2 hrs"`, "120m", "1h60m", "1h 60min", "7200s", "10:00", "10am", "10 AM", "today 10:00", "2027-01-04T10:00", "2027-01-04T09:00:00Z"},
		"2027-01-04 11:00": {"an hour ago", "last hour"},
		"2027-01-04 00:00": {"today", "Monday", "2027-1-4", "0.5d"},
		"2027-01-03 00:00": {"Yesterday", "\ufeffyesterday", "sun", "last Sunday", "2027/01/03", "3 Jan", "January 3, 2027"},
		"2027-01-03 14:30": {"14:30", "2:30pm", "yesterday 14:30"},
		"2026-12-28 12:00": {"7d", "1w", "last week", "7 days"},
		"2026-12-24 00:00": {"Dec 24"},
		"2026-12-04 12:00": {"all"},
	} {
		for _, typed := range forms {
			if at, err := ParseSince(typed, now); err != nil || at.In(now.Location()).Format("2006-01-02 15:04") != want {
				t.Errorf("%q: %v, %v", typed, at, err)
			}
		}
	}
	for _, typed := range []string{"", "2", "-2h", "soon", "2 parsecs", "2027-13-01", "2028-01-01", "03/01/2027", "25:00"} {
		if at, err := ParseSince(typed, now); err == nil || !strings.Contains(err.Error(), typed) {
			t.Errorf("%q: %v, %v", typed, at, err)
		}
	}
}
