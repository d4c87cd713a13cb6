monitoring:
  sources: true
alerts:
  tests: true
  channels:
    data-team: {type: slack, url: "{{ env_var('DEMO_SLACK_WEBHOOK_URL') }}"}
