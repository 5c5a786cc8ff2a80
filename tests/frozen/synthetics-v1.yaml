arm: shop
schedule: "0 */6 * * *"
open_after_failures: 1
close_after_passes: 1
reopen_within: 24h

probes:
  - name: home
    url: ${SITE}/
    expect_status: 200
    retries: 1

  - name: api-health
    method: POST
    url: ${SITE}/health
    headers:
      Authorization: Bearer ${API_TOKEN}
      Content-Type: application/json
    body: '{"deep": true}'
    user_agent: synthetics
    timeout_seconds: 15
    retries: 2
    expect_status: [200, 202]
    expect_regex: '"version"'
    expect_json_path: $.ok
    expect_json_value: true
    expect_max_ms: 600000
    open_after_failures: 1
    close_after_passes: 3

  - url: ${SECURE_SITE}/
    expect_cert_days: 14

ca_cert: own.pem
