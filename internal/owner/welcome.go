package owner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

// ErrNobodyCame says that the wait for a node ran out.
var ErrNobodyCame = errors.New("no message was accepted")

// Pair shows a code, and waits at most that long for the node that sends it.
func (s *Session) Pair(ctx context.Context, console Console, patience time.Duration) (radio.Contact, error) {
	return s.pair(ctx, console, patience, control.Pair, "use your agent")
}

// PairGuest is Pair for a guest.
func (s *Session) PairGuest(ctx context.Context, console Console, patience time.Duration) (radio.Contact, error) {
	return s.pair(ctx, console, patience, control.PairGuest, "chat as a guest")
}

func (s *Session) pair(ctx context.Context, console Console, patience time.Duration, open control.Method[rpc.Empty, control.PairingCode], right string) (radio.Contact, error) {
	now, err := s.Inspect(ctx)
	if err != nil {
		return radio.Contact{}, err
	}
	if !now.Up {
		return radio.Contact{}, errors.New("the gateway has no link to its radio just now. To see why, run: radio-dm-gateway doctor")
	}
	window, err := Ask(ctx, s, open, rpc.Empty{})
	if err != nil {
		return radio.Contact{}, err
	}
	patience = min(patience, time.Until(window.Until)).Round(time.Second)
	s.announce(ctx, console)
	console.Say("From the radio that you will carry, send this code as a direct message to %s:\n\n    %s\n", addressee(now.Radio), window.Code)
	console.Say("It works once, until %s. Whoever sends it can %s. Ctrl-C cancels it.", time.Now().Add(patience).Format("15:04"), right)
	hintAtKeys(console, now.Radio)

	replaced, obstacle := false, ""
	paired, err := s.watch(ctx, console, patience, true, func(now control.Inspection) (radio.Contact, error) {
		switch replaced = !now.Pairing.Until.Equal(window.Until); {
		case replaced:
			return radio.Contact{}, errors.New("another pair command has replaced this code")
		case now.Pairing.State == adapter.PairingFailed:
			return radio.Contact{}, fmt.Errorf("pairing is closed: %s For a new code, run: radio-dm-gateway pair", now.Pairing.Why)
		case now.Pairing.Why != "" && now.Pairing.Why != obstacle:
			obstacle = now.Pairing.Why
			console.Say("A radio announced itself, but %s", obstacle)
		}
		return now.Pairing.Paired, nil
	})
	if err != nil {
		if !replaced {
			_, _ = Ask(context.WithoutCancel(ctx), s, control.CancelPairing, rpc.Empty{})
		}
		if errors.Is(err, ErrNobodyCame) && obstacle != "" {
			err = fmt.Errorf("%w: %s", ErrNobodyCame, obstacle)
		}
		return paired, err
	}
	console.Say("Paired: %s is allowed, with the key %s", paired.ID, paired.Key)
	return paired, nil
}

// AwaitMessage waits at most that long for a message from an allowed node.
func (s *Session) AwaitMessage(ctx context.Context, console Console, patience time.Duration) (radio.Contact, error) {
	now, err := s.Inspect(ctx)
	if err != nil {
		return radio.Contact{}, err
	}
	s.announce(ctx, console)
	console.Say("From an allowed radio, send any direct message to %s. Waiting until %s; Ctrl-C stops.", addressee(now.Radio), time.Now().Add(patience).Format("15:04"))
	hintAtKeys(console, now.Radio)
	sender, err := s.watch(ctx, console, patience, false, func(now control.Inspection) (radio.Contact, error) {
		for _, node := range now.Nodes {
			dropped := slices.ContainsFunc(now.RecentDrops, func(drop adapter.Drop) bool {
				return drop.Node == node.ID && !drop.At.Before(node.LastContact)
			})
			// A message that will not be run is listed as dropped a moment after it arrives.
			if node.LastContact.After(s.Since) && time.Since(node.LastContact) > time.Second && !dropped {
				return node.Contact, nil
			}
		}
		return radio.Contact{}, nil
	})
	if err == nil {
		console.Say("It works: a message from %s was accepted. Its key is %s", sender.ID, sender.Key)
	}
	return sender, err
}

func addressee(base radio.Info) string { return fmt.Sprintf("%q (%s)", base.Name, base.Self) }

// announce gives the radios in range the base's key, without which no app can write to it.
func (s *Session) announce(ctx context.Context, console Console) {
	if link, err := Ask(ctx, s, control.Advertise, control.Advert{}); err != nil {
		console.Say("The base radio could not announce itself: %s", err)
	} else {
		console.Say("The base radio has announced itself. If your app does not list it, add this contact: %s\n", link)
	}
}

// hintAtKeys says how the base comes by the key of the radio that is carried.
func hintAtKeys(console Console, base radio.Info) {
	if base.Family == meshcore.Driver.Name {
		console.Say("Send an advert from your app first, so that the base knows your radio.")
	} else {
		// A 2.8 base never asks for a key that it lacks, and a radio answers our advert only now and then.
		console.Say("If the app says that it failed, send it again: the first try can be spent on exchanging keys.\n" +
			"If that fails too, choose \"Exchange user info\" for the base in the app first.")
	}
}

// watch tells of each drop and of the link until arrived names a node or fails.
func (s *Session) watch(ctx context.Context, console Console, patience time.Duration, pairing bool,
	arrived func(control.Inspection) (radio.Contact, error),
) (radio.Contact, error) {
	told, up := s.Since.Add(-time.Nanosecond), true
	for start := time.Now(); ; time.Sleep(pollEvery) {
		now, err := s.Inspect(ctx)
		if err != nil {
			return radio.Contact{}, err
		}
		for _, drop := range now.RecentDrops[firstAfter(now.RecentDrops, told):] {
			if told = drop.At; pairing && drop.Cause == "not_allowed" {
				drop.Why = "It was not the code."
			}
			console.Say("Dropped a message from %s (%s): %s", drop.Node, drop.Cause, drop.Why)
		}
		if up && !now.Up {
			console.Say("The link to the radio is down, and is being tried again. %s", now.Link.LastError)
		} else if now.Up && !up {
			console.Say("The link is back.")
			// Setting the region restarts a radio, and only then can it transmit.
			s.announce(ctx, console)
		}
		up = now.Up
		if node, err := arrived(now); err != nil || node.ID != "" {
			return node, err
		}
		if time.Since(start) >= patience {
			return radio.Contact{}, fmt.Errorf("%w in %v. Check that it was a direct message, not one to a channel, and that both radios have the same region, preset and primary channel", ErrNobodyCame, patience)
		}
	}
}

func firstAfter(drops []adapter.Drop, moment time.Time) int {
	if i := slices.IndexFunc(drops, func(drop adapter.Drop) bool { return drop.At.After(moment) }); i >= 0 {
		return i
	}
	return len(drops)
}
