package httpapi

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/guard/approval"
)

var errOtherVersion = errors.New("the gateway runs another version of chela: run `chela gateway restart`, or use --local")

// A Client reaches a gateway on this machine.
type Client struct {
	url, token string
	// direct has no proxy, which would see the token and the conversation.
	direct http.Transport
}

// NewClient returns a client for a running gateway, with the token that the config gives.
func NewClient(cfg *config.Config, p gateway.Presence) (*Client, error) {
	secret, err := token(cfg)
	return &Client{url: p.URL, token: secret}, err
}

// Ask is [gateway.Gateway.Ask] from another process.
func (c *Client) Ask(ctx context.Context, r gateway.Request) (gateway.Answer, error) {
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	response, err := c.post(ctx, turnPath, turnRequest{Address: r.Address, Message: r.Message, Approves: r.Asker != nil})
	if err != nil {
		return gateway.Answer{}, err
	}
	defer response.Body.Close()

	withdraw := map[string]context.CancelFunc{} // by the id of a question
	stream := bufio.NewReader(response.Body)
	for {
		f, err := nextFrame(stream)
		switch {
		case errors.Is(err, agent.ErrUnknownEvent):
			return gateway.Answer{}, errOtherVersion
		case err != nil:
			return gateway.Answer{}, fmt.Errorf("lost the gateway before the turn ended: %w", err)
		case f.Event != nil:
			r.Emit(f.Event.Event)
		case f.Question != nil:
			open, end := context.WithCancel(ctx)
			withdraw[f.Question.ID] = end
			asking.Go(func() { c.answer(open, r.Asker, *f.Question) })
		case withdraw[f.Closed] != nil:
			withdraw[f.Closed]()
		case f.Answer != nil && f.Stopped:
			return *f.Answer, gateway.ErrStopped
		case f.Answer != nil && f.Error != nil:
			return *f.Answer, f.Error
		case f.Answer != nil:
			return *f.Answer, nil
		}
	}
}

// SignInLink returns an address that opens the page signed in, once.
func (c *Client) SignInLink(ctx context.Context) (string, error) {
	response, err := c.post(ctx, linkPath, nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var code string
	err = json.NewDecoder(response.Body).Decode(&code)
	return c.url + "/#code=" + code, err
}

// nextFrame returns an empty frame for a line that holds none.
func nextFrame(stream *bufio.Reader) (f frame, err error) {
	line, err := stream.ReadBytes('\n')
	if data, found := bytes.CutPrefix(line, []byte("data: ")); found && err == nil {
		err = json.Unmarshal(data, &f)
	}
	return f, err
}

// answer puts a question to the person. If the answer is lost, the question times out, and the turn says so.
func (c *Client) answer(ctx context.Context, ask approval.Asker, q questionView) {
	answer, err := ask(ctx, q.Request)
	if err != nil {
		answer = approval.Refuse
	}
	response, err := c.post(ctx, approvalPath, approvalAnswer{q.ID, answer})
	if err == nil {
		response.Body.Close()
	}
}

func (c *Client) post(ctx context.Context, path string, body any) (*http.Response, error) {
	data := encode(body)
	if len(data) > maxBodyBytes {
		return nil, fmt.Errorf("the message is over the gateway's limit of %d MiB", maxBodyBytes>>20)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+path, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.direct.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the gateway, so try --local: %w", err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	var refusal errorBody
	err = json.NewDecoder(response.Body).Decode(&refusal)
	switch {
	case response.StatusCode == http.StatusUnauthorized:
		return nil, fmt.Errorf("the gateway has another token than this command: "+
			"set %s or %s as it was started with, or use --local", tokenVariable, passwordVariable)
	case err != nil || refusal.Error == nil:
		return nil, errors.New("the gateway answered " + response.Status)
	}
	return nil, refusal.Error
}
