;;;; The command line, and the prompt.

(defconstant %version "0.1.0")

(defconstant %help "Usage: lisp-agent [FLAGS] [QUESTION...]

An AI agent whose only tool is Common Lisp's eval. Piped data goes with the question, or is the
question. With neither, it prompts: words are a question, and a line that starts with ( is Lisp.

  --allow DOORS      let forms use net, files, run or env (comma-separated), or all
  --eval FORMS       print what the model would get for FORMS, with no key and no network
  --forget           wipe the memory and the skills
  --think [CARE...]  keep thinking; each line of stdin is an observation
  --wakes N          with --think, stop after N wakings (100)
  --budget DOLLARS   with --think, stop at this reported cost (1)
  --help, --version  and -- to end the flags

  OPENROUTER_API_KEY  the key, from https://openrouter.ai/keys
  AGENT_MODEL         the model (~anthropic/claude-sonnet-latest)
  AGENT_ENDPOINT      the full URL of another chat-completions server, which needs no key
  AGENT_MEMORY        the memory file (memory.json); /dev/null for none
  AGENT_ALLOW         like --allow
  AGENT_TIMEOUT       seconds that a tool call may take (30)
  AGENT_STEPS         requests that a question may make (50)
  AGENT_CONTEXT       tokens that a request may hold (100000)
  AGENT_WAIT          seconds to wait for a reply (600)
  AGENT_PAUSE         seconds of --think's first pause; retries start at a fifth of it (5)

Exit status: 0 for an answer, 1 for a failure, 2 for wrong usage.")

(defvar %*mode* nil "One of :QUESTION, :EVAL, :PROMPT and :THINK.")
(defvar %*flags* nil "Each flag that was given, as (name . value).")

(defun %agent-main ()
  "Do what the command line says, and return the exit status."
  (%digits (%catch '%exit
                   (let ((problem (%catch '%unhandled
                                          (%throw '%exit (%command (%parse-arguments))))))
                     (%complain problem)
                     1))))

(defun %usage (control &rest arguments)
  (%complain (format nil "~?~%Try lisp-agent --help." control arguments))
  (%throw '%exit 2))

(defun %flag (name)
  (let ((flags %*flags*))
    (%while (and flags (not (%same-items-p (car (car flags)) name)))
      (setq flags (cdr flags)))
    (cdr (car flags))))

(defun %parse-arguments ()
  "Note the flags, and return the other arguments as one string, or NIL if there are none."
  (let* ((all (%os "agent" "args"))
         (arguments (cdr (%split all (list (code-char 0)))))
         (words nil))
    (when (%raw-p all)
      (%usage "an argument is not valid UTF-8."))
    (%while arguments
      (let* ((word (pop arguments))
             (equals (%search "=" word 0))
             (name (%slice word 0 (or equals (%size word)))))
        (cond ((%same-items-p word "--") (setq words (%reverse-onto arguments words) arguments nil))
              ((%one-of-p word '("--help" "-h" "--version" "-V" "--forget" "--think"))
               (push (cons word t) %*flags*))
              ((%one-of-p name '("--eval" "--allow" "--wakes" "--budget"))
               (%add-flag name (cond (equals (%from word (+ equals 1)))
                                     (arguments (pop arguments))
                                     (t (%usage "~a needs a value." name)))))
              ((%flag-like-p word) (%usage "unknown flag ~a. A question can follow --." word))
              (t (push word words)))))
    (and words (%joined (%reverse-onto words nil) " "))))

(defun %flag-like-p (word)
  (and (> (%size word) 1) (eq (%ref word 0) #\-) (not (%search " " word 0))
       (or (eq (%ref word 1) #\-) (%letterp (%ref word 1)))))

(defun %add-flag (name value)
  (push (cons name (cond ((not (%flag name)) value)
                         ((%same-items-p name "--allow") (%join (%flag name) "," value))
                         ((%same-items-p name "--eval") (%join (%flag name) %newline value))
                         (t value)))
        %*flags*))

(defun %command (words)
  (let ((forms (%flag "--eval")) (forget (%flag "--forget")) (think (%flag "--think")))
    (cond ((or (%flag "--help") (%flag "-h")) (%output-line %help) 0)
          ((or (%flag "--version") (%flag "-V")) (%output-line (%join "lisp-agent " %version)) 0)
          ((if forms (or forget think words) (and forget (or think words)))
           (%usage "--eval and --forget go with no question, and with no other mode."))
          ((and (not think) (or (%flag "--wakes") (%flag "--budget")))
           (%usage "--wakes and --budget go with --think."))
          ((progn (%read-settings) forget) (%output-line (%forget)) 0)
          (forms (setq %*mode* :eval) (%eval-command forms))
          (think (setq %*mode* :think) (%think words))
          ((and (not words) (%terminal-p)) (setq %*mode* :prompt) (%prompt))
          (t (setq %*mode* :question)
             (%answer-question (%question-with-input words))
             0))))

(defun %eval-command (forms)
  (%load-skills)
  (let ((result (%evaluate forms)) (failed (> (%size (%model "%FAILURE" "")) 0)))
    (%save-skills t)
    (%output-line result)
    (if failed 1 0)))

(defun %answer-question (question)
  (%protect (%output-line (%turn question)) (%report-usage)))

(defun %prompt ()
  (%tell-user "Ask a question, or type Lisp in parentheses. Ctrl-D leaves.")
  (let ((line nil))
    (%while (setq line (%prompt-line "> "))
      (let ((problem (%catch '%unhandled (progn (%obey (%trim-blanks line)) nil))))
        (when problem
          (%complain problem)))))
  (%tell-user "")
  0)

(defun %prompt-line (prompt)
  (%os-or-nil "agent" "stderr" prompt)
  (%input-line))

(defun %obey (text)
  (cond ((eq (%size text) 0))
        ((not (%starts-with-p "(" text)) (%answer-question text))
        (t (let ((more t))
             (%while (and (%unfinished-p text) (setq more (%prompt-line "  ")))
               (setq text (%join text %newline more))))
           (%load-skills)
           (%output-line (%evaluate text))
           (%report-usage)
           (%save-skills nil))))

(defun %unfinished-p (text)
  (let ((in (%input-stream text 0)) (*read-suppress* t))
    (handler-case (%while (not (eq (read in nil in) in)))
      (end-of-file () t)
      (error () nil))))
