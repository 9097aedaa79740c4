package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func attach(t *testing.T, gateway Methods, host Host) (*Conn, *Client) {
	near, far := net.Pipe()
	conn, client := Open(far, gateway, quiet), Attach(near, host)
	t.Cleanup(func() { client.Close(); conn.Close() })
	return conn, client
}

func TestAnOversizeReplyIsShortenedNotLost(t *testing.T) {
	var got string
	_, client := attach(t, Methods{MethodSend: Quick(func(_ context.Context, send Send) (Queued, error) {
		got = send.Text
		return Queued{Queued: true}, nil
	})}, Host{})
	for _, text := range []string{strings.Repeat("é", MaxLine), strings.Repeat("\x01", MaxLine/4)} {
		result, err := client.Send(t.Context(), Send{Node: "!aabbccdd", Text: text})
		if err != nil || !result.Queued || len(got) < 100_000 || !strings.HasPrefix(text, got) {
			t.Errorf("%v, %v, %d bytes arrived", result, err, len(got))
		}
	}
}

func TestAnErrorKeepsItsWordsAndWhetherToRetry(t *testing.T) {
	_, client := attach(t, Methods{MethodConnect: Quick(func(_ context.Context, params Connect) (Connected, error) {
		return Connected{}, fmt.Errorf("protocol %d: %w", params.Protocol, &Error{Code: CodeFailed, Message: "no radio", Retryable: true})
	})}, Host{})
	_, err := client.Connect(t.Context(), Connect{})
	if got, _ := errors.AsType[*Error](err); got == nil || *got != (Error{CodeFailed, "protocol 1: no radio", true}) {
		t.Fatalf("%#v", err)
	}
}

func TestTheHostIsCalledInOrderAndMayCallBack(t *testing.T) {
	var order []int
	conn, _ := attach(t, Methods{MethodStatus: Quick(func(context.Context, Empty) (json.RawMessage, error) {
		return json.RawMessage(`{"up":true,"more":1}`), nil
	})}, Host{
		Delivery: func(d Delivery) { order = append(order, d.Sent) },
		HandleMessage: func(gateway *Client, _ Message) (bool, error) {
			status, err := gateway.Status(t.Context())
			return status.Up && string(status.JSON) == `{"up":true,"more":1}`, err
		},
	})
	for sent := range 100 {
		conn.Notify(MethodDelivery, Delivery{Sent: sent})
	}
	taken, err := Call[Taken](t.Context(), conn, MethodHandleMessage, Message{})
	if err != nil || !taken.Busy || len(order) != 100 || !slices.IsSorted(order) {
		t.Fatal(taken, err, order)
	}
}

func TestAHostWithNoApprovalsHoldsAndResolvesNone(t *testing.T) {
	conn, _ := attach(t, nil, Host{})
	held, heldErr := Call[Held](t.Context(), conn, MethodReadHeldApproval, Question{})
	resolved, answerErr := Call[Resolved](t.Context(), conn, MethodAnswer, Answer{Approve: true})
	if held.Held || resolved.Resolved || heldErr != nil || answerErr != nil {
		t.Fatal(held, heldErr, resolved, answerErr)
	}
}

func TestStandingWordsTellAbsentFromUnreadable(t *testing.T) {
	for field, words := range map[string]StandingWords{
		``:                             {},
		`,"standing_words":null`:       {Unreadable: true},
		`,"standing_words":["sempre"]`: {Words: []string{"sempre"}},
	} {
		line := `{"protocol":0,"data_dir":"","settings":null` + field + `}`
		var read Connect
		if err := json.Unmarshal([]byte(line), &read); err != nil || !reflect.DeepEqual(read.StandingWords, words) {
			t.Errorf("%s was read as %+v, %v", line, read.StandingWords, err)
		}
		if written, _ := json.Marshal(Connect{StandingWords: words}); string(written) != line {
			t.Errorf("wrote %s, want %s", written, line)
		}
	}
}
