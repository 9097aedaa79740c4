package rpc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/sourcegraph/jsonrpc2"
)

// MaxLine is the longest line in bytes, without its line ending.
const MaxLine = 1 << 20

// readLine returns the next line without its ending. Of a line over MaxLine it
// returns the start, with ErrTooLong, having skipped the rest.
func readLine(in *bufio.Reader) ([]byte, error) {
	var pieces [][]byte
	for size := 0; ; {
		piece, err := in.ReadSlice('\n')
		if size < MaxLine+len("\r\n") {
			pieces = append(pieces, bytes.Clone(piece))
			size += len(piece)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if size == 0 {
			return nil, err
		}
		line := bytes.TrimSuffix(bytes.TrimSuffix(bytes.Join(pieces, nil), []byte("\n")), []byte("\r"))
		if len(line) > MaxLine {
			return pieces[0], ErrTooLong
		}
		return line, nil
	}
}

// envelope is a request or a response, its content not yet looked at.
type envelope struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  *string         `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *jsonrpc2.Error `json:"error,omitempty"`
}

// parseLine refuses whatever jsonrpc2 would close the connection on or misread.
func parseLine(line []byte) (envelope, *Error) {
	var message envelope
	err := json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &message)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return envelope{}, &Error{Code: CodeParse, Message: "the line is not JSON: " + syntax.Error()}
	}
	if string(message.ID) == "null" {
		message.ID = nil
	}
	isResponse := message.Result != nil || message.Error != nil
	problem := ""
	switch {
	case err != nil || isResponse == (message.Method != nil):
		problem = "a line must be one JSON-RPC request or response; batches are not supported"
	case !isResponse && message.Version != "2.0":
		problem = `"jsonrpc" must be "2.0"`
	case message.ID != nil && !usableID(message.ID):
		problem = `"id" must be a short string, or a whole number from 0 to 2^63-1`
	default:
		return message, nil
	}
	return message, &Error{Code: CodeInvalidRequest, Message: problem}
}

// maxID keeps an answer, which repeats the id, within a line.
const maxID = 1 << 10

func usableID(id json.RawMessage) bool {
	_, err := strconv.ParseUint(string(id), 10, 63)
	return err == nil || id[0] == '"' && len(id) <= maxID
}

// parseStart finds the id and the method in the start of an oversize line, so
// that its caller is not left waiting.
func parseStart(start []byte) envelope {
	var message envelope
	decoder := json.NewDecoder(bytes.NewReader(start))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return message
	}
	for {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return message
		}
		switch key {
		case "id":
			message.ID = value
		case "method":
			message.Method = new(string)
		}
	}
}

// refusalID is the id under which a bad line is answered. Only a request's own
// will do: the id of a bad response would settle some call of the other end's.
func (e envelope) refusalID() json.RawMessage {
	if e.Method == nil || e.ID == nil || len(e.ID) > maxID || bytes.ContainsAny(e.ID[:1], "[{tf") {
		return json.RawMessage("null")
	}
	return e.ID
}
