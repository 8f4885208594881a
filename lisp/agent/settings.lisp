;;;; Settings, from the environment and the flags. Each is read when it is first needed.

(defun %setting (name default)
  (let ((value (%getenv name)))
    (if (and value (> (%size value) 0)) value default)))

(defun %amount (name text default whole-p)
  "Return the number in TEXT, which must be above zero, or DEFAULT if there is no TEXT."
  (if text (%parse-amount name text whole-p) default))

(defun %parse-amount (name text whole-p)
  (let ((number (ignore-errors (%parse-number (%trim-blanks text) 10))))
    (if (and number (> number 0) (< number 1000000000) (or (%fixnump number) (not whole-p)))
        number
        (%usage "~a must be a ~:[~;whole ~]number above 0 and below a billion, not ~s."
                name whole-p text))))

(defun %numeric-setting (name default whole-p)
  (%amount name (%setting name nil) default whole-p))

(defun %milliseconds (seconds)
  (if (%fixnump seconds) (* 1000 seconds) (%ceiling (* 1000 seconds) 1)))

(defvar %*timeout* (%numeric-setting "AGENT_TIMEOUT" 30 nil))
(defvar %*steps* (%numeric-setting "AGENT_STEPS" 50 t))
(defvar %*context* (%numeric-setting "AGENT_CONTEXT" 100000 t))
(defvar %*wait* (%numeric-setting "AGENT_WAIT" 600 nil))
(defvar %*pause* (%numeric-setting "AGENT_PAUSE" 5 nil))
(defvar %*model* (%setting "AGENT_MODEL" "~anthropic/claude-sonnet-latest"))
(defvar %*allowed* nil "The doors that the user has opened, as a list of their names.")

(defvar %*endpoint*
    (let ((url (%trim-blanks (%setting "AGENT_ENDPOINT"
                                       "https://openrouter.ai/api/v1/chat/completions"))))
      (handler-case (%checked-url url)
        (error (problem) (%usage "AGENT_ENDPOINT: ~a" problem)))))

(defun %read-settings ()
  (%map '%open-door (%split (%join (%setting "AGENT_ALLOW" "") "," (or (%flag "--allow") ""))
                            '(#\, #\Space) t)))

(defun %open-door (name)
  (let ((doors '("net" "files" "run" "env")))
    (cond ((%same-items-p name "all") (setq %*allowed* doors))
          ((%one-of-p name doors) (push name %*allowed*))
          (t (%usage "--allow and AGENT_ALLOW take net, files, run, env or all, not ~s." name)))))

(defun %check-model-settings ()
  "Fail now, before anything is read or spent, on settings that a question could not use."
  (list %*steps* %*context* %*wait* %*pause* %*timeout* %*endpoint*)
  (let ((key (%trim-blanks (%setting "OPENROUTER_API_KEY" ""))))
    ;; The door shows the key as stars. If it shows anything else, the key is not one clean word.
    (cond ((or (%search %newline key 0) (%search " " key 0))
           (%fail :fatal "OPENROUTER_API_KEY has a space or a line break in it."))
          ((and (eq (%size key) 0) (not (%setting "AGENT_ENDPOINT" nil)))
           (%fail :fatal "OPENROUTER_API_KEY is not set. Get a key at https://openrouter.ai/keys, ~
                          or set AGENT_ENDPOINT to a server that needs none.")))))

(defvar %*sealed* nil "True while saved skills are loading, which may do nothing but compute.")

(defun %agent-doors ()
  "Return the doors that the model's code may use now. The check itself is `door` in main.rs."
  (if %*sealed* "ask" (%joined (cons "ask" (cons "sleep" %*allowed*)) ",")))
