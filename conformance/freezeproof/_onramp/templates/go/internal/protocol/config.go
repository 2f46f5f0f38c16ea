package protocol

import (
	"encoding/json"
	"os"
)

// Config says how the backend is to run. contracts/schemas/Config.json describes each field.
type Config struct {
	InstanceID         string                    `json:"instance_id"`
	IdentityKey        string                    `json:"identity_key"`
	Testing            bool                      `json:"testing"`
	WorkersRun         bool                      `json:"workers_run"`
	ClockOffsetSeconds float64                   `json:"clock_offset_seconds"`
	Limits             Limits                    `json:"limits"`
	Telemetry          Telemetry                 `json:"telemetry"`
	Services           map[string]string         `json:"services"`
	Settings           map[string]map[string]any `json:"settings"`
}

// Limits holds every bound and lifetime that a check may need to reach.
type Limits struct {
	RemoteTimeoutMS int `json:"remote_timeout_ms"`
	LeaseSeconds    int `json:"lease_seconds"`
	RetrySeconds    int `json:"retry_seconds"`
	MaxAttempts     int `json:"max_attempts"`
	Backlog         int `json:"backlog"`
}

// Telemetry says where and how telemetry is exported.
type Telemetry struct {
	Endpoints    []string `json:"endpoints"`
	SamplingRate float64  `json:"sampling_rate"`
	QueueSize    int      `json:"queue_size"`
}

func readConfig(schema shape) (config Config, err error) {
	given := object{"limits": object{}, "telemetry": object{}} // If they are absent, each of their fields has its default.
	if err = json.Unmarshal([]byte(os.Getenv("FREEZEPROOF_CONFIG")), &given); err != nil {
		return config, err
	}
	whole, err := schema.accept(given)
	if err != nil {
		return config, err
	}
	err = convert(whole, &config)
	return config, err
}

// ServiceURL is the address at which a fake service answers. Its paths begin with /<name>/.
func (config Config) ServiceURL(name string) string {
	if url, ok := config.Services[name]; ok {
		return url
	}
	return os.Getenv("FREEZEPROOF_WORLD_URL")
}
