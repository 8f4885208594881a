;;;; When a request fails: change it, wait and send it again, or end the turn. Servers agree on
;;;; neither statuses nor codes, so here alone errors are told apart by their words.

(%defrecord trouble
  trouble-kind                          ; :PASSING if waiting may help
  trouble-words                         ; for the user
  trouble-status
  trouble-body                          ; in lower case
  trouble-wait)                         ; the seconds that the server asks for

(defun make-trouble (kind words)
  (%make 'trouble kind words 0 "" nil))

(defun trouble-p (thing)
  (eq (%kind thing) 'trouble))

(defun refusal (status headers error body)
  (flet ((header (name) (second (assoc name headers :test #'string-equal))))
    (let* ((code (field error "code"))
           (status (cond ((>= status 300) status) ((integerp code) code) (t 502)))
           (wait (parse-integer (or (header "retry-after") "") :junk-allowed t))
           (cause (field error "metadata" "raw"))
           (words (format nil "~a~@[ (~a)~]"
                          (find-if #'stringp (list (field error "message") error body))
                          (and cause (if (stringp cause) cause (%json cause nil)))))
           (body (string-downcase body)))
      (%make 'trouble
             (if (or (member status '(408 429)) (>= status 500) (and wait (= status 402))
                     (mentions-any-p body '("tool_use_failed" "malformed_function_call"
                                            "failed to call a function")))
                 :passing
                 :fatal)
             (format nil "the server said ~d: ~a~@[ It redirects to ~a, which is not followed.~]~
                          ~:[~; Its key goes in AGENT_API_KEY.~]"
                     status (one-line words 2000) (header "location")
                     (and (= status 401) (not (search "//openrouter.ai/" (setting :endpoint)))))
             status body wait))))

(defun mentions-any-p (text phrases)
  (some (lambda (phrase) (search phrase text)) phrases))

(defun says-p (trouble pattern)
  (ppcre:scan pattern (trouble-body trouble)))

;;; What the server has shown that it needs holds until the model changes.

(defvar *model* nil)
(defvar *context* (setting :context) "How many tokens a request may hold.")
(defvar *most-tokens* nil "The longest reply that the account can pay for, if that is known.")
(defvar *concessions* nil
  "What is left out for it. :NO-CACHING and :NO-PLUGINS are those fields of ours, and :STRICT is any
field of a message that not every server knows. :BLIND is earlier pictures. With :PLAIN, earlier
questions' calls and results are sent as text.")

(defun meet-model (model)
  (unless (equal model (shiftf *model* model))
    (setf *context* (setting :context) *most-tokens* nil *concessions* nil)))

(defun conceded-p (concession)
  (%memq concession *concessions*))

;;; Remedies

(%defrecord tries
  tries-changes-left
  tries-pauses                          ; the seconds of each, latest first
  tries-concessions)                    ; as they were at the first try

(defun make-tries ()
  (%make 'tries 10 nil *concessions*))

(defun remedy (trouble tries view)
  "Prepare another try after the TROUBLE that the request with VIEW has met, or else fail."
  (unless (or (and (>= (decf (tries-changes-left tries)) 0) (change-request trouble view))
              (pause-for trouble tries)
              ;; So llama.cpp reports a history that its template will not take.
              (and (= (trouble-status trouble) 500) (not (about-media-p trouble)) (concede :plain)))
    (setf *concessions* (tries-concessions tries)) ; since they did not help
    (fail (if (member (trouble-kind trouble) '(:passing :timeout)) :passing :fatal)
          "~a~@[ It asks for a wait of ~d seconds.~]~@[~%~a~]"
          (trouble-words trouble) (trouble-wait trouble) (advice trouble))))

(defun pause-length (trouble earlier-pauses)
  "Each pause is twice as long as the one before, unless the server asks for longer."
  (max (* (/ (setting :pause) 5) (expt 2 earlier-pauses)) (or (trouble-wait trouble) 0)))

(defun pause-for (trouble tries)
  "Wait, unless that has been done four times or would take too long."
  (let ((pause (pause-length trouble (length (tries-pauses tries)))))
    (when (and (eq (trouble-kind trouble) :passing) (< (length (tries-pauses tries)) 4)
               (<= (reduce #'+ (tries-pauses tries) :initial-value pause) 25)
               (not (about-media-p trouble)))
      (push pause (tries-pauses tries))
      (notice "~a Retrying in ~,1f seconds." (trouble-words trouble) pause)
      (sleep pause)
      t)))

(defun change-request (trouble view)
  "Make the change that TROUBLE calls for, and return true if there is one."
  (let ((invalid-p (member (trouble-status trouble) '(400 404 409 415 422))))
    (if (about-media-p trouble)
        (and (not (media-to-send (current question))) (concede-pictures))
        (or (ask-for-less trouble)
            (send-less trouble (view-tokens view))
            (and invalid-p (says-p trouble "cache_control") (concede :no-caching))
            (and invalid-p (says-p trouble "plugins") (concede :no-plugins))
            (and invalid-p (says-p trouble +unknown-field-wordings+) (not (users-field-in trouble))
                 (concede :strict))
            ;; The reason is not one that we know.
            (and invalid-p (concede :plain))
            (and (or invalid-p (= (trouble-status trouble) 413)) (concede-pictures))))))

(defconstant +unknown-field-wordings+
    "unknown(?!.error)|unrecognized|unsupported|unexpected|extra|additional prop")

(defun concede (concession)
  "Make CONCESSION and return true, provided that it changes the request."
  (flet ((request ()
           (let ((view (current-view)))
             (cons (with-own-fields (current options) view) (view-list view)))))
    (let ((before (request)) (others *concessions*))
      (when (and (eq concession :plain) (not (conceded-p :plain)))
        (setf *concessions* (remove :strict others))) ; which did not help, and may do harm
      (pushnew concession *concessions*)
      (or (not (equal (%json (coerce before 'vector) nil) (%json (coerce (request) 'vector) nil)))
          (progn (setf *concessions* others) nil)))))

(defun concede-pictures ()
  (and (concede :blind) (notice "the server refused the request; leaving out earlier pictures.")))

(defun about-media-p (trouble)
  (and (not (member (trouble-status trouble) '(0 401 402 429)))
       (says-p trouble "image|\\bvision|multimodal|pdf|content.?(part|\\[\\]|type)|file.input")
       (not (says-p trouble "context"))
       (some #'media (view-list (current-view)))))

(defun ask-for-less (trouble)
  "With no max_tokens, OpenRouter wants credit for the longest reply that the model could give."
  (let ((amount (ppcre:register-groups-bind (digits) ("afford (\\d[\\d,]*)" (trouble-body trouble))
                  (parse-integer (remove #\, digits)))))
    (and (= (trouble-status trouble) 402) amount (< 0 amount (or *most-tokens* (1+ amount)))
         (setf *most-tokens* amount))))

(defun affordable (options)
  "Return OPTIONS with a limit on the reply that the account can pay for."
  (let* ((name (if (field options "max_completion_tokens") "max_completion_tokens" "max_tokens"))
         (chosen (field options name)))
    (if (and *most-tokens* (not (and (realp chosen) (< chosen *most-tokens*))))
        (with-field options name *most-tokens*)
        options)))

(defconstant +overflow-wordings+
    "(?x) context.(length|size|window) | too.(long|large) | too.many.(input.)?tokens
        | (prompt|input|message|token)s?.(length|count|limit|tokens) [^.]* exceed
        | exceed [^.]* (tokens?|length) | maximum.prompt | reduce.the.length
        | tokens?.must.(be|have)")

(defun overflow-p (trouble)
  (let ((status (trouble-status trouble)))
    (or (= status 413)
        (and (>= status 400)
             (says-p trouble +overflow-wordings+)
             ;; A limit on the tokens of a minute passes, unless this one request is beyond it.
             (or (/= status 429) (says-p trouble "too large|too long|context"))
             ;; Other things than the request can be too long.
             (not (says-p trouble "took too long|\\.id\\b|(call|use)\\S{0,6}.ids?\\b"))
             (or (not (users-field-in trouble)) (says-p trouble "context"))))))

(defun send-less (trouble tokens-sent)
  (when (and (overflow-p trouble) (> tokens-sent 1200)) ; or there is nothing left to leave out
    (setf *context* (floor (* (min tokens-sent *context*) 3) 5))
    (notice "the request is too long for the model; sending less of the history.")))

;;; When nothing helps

(defun users-fields ()
  "Return the names of the fields that come from -o, or from an edit to call_model."
  (mapcar #'car (without (if *conversation* (current options) (side-options)) "model" "tools")))

(defun users-field-in (trouble)
  (loop for name in (users-fields)
        for word = (ppcre:quote-meta-chars (string-downcase name))
        thereis (says-p trouble (%join "\\b" word "\\b"))))

(defun advice (trouble)
  "Return what the user can do, if the refusal may be of something that they can change."
  (let ((refused-p (member (trouble-status trouble) '(400 403 404 413 415 422 451)))
        (words (string-downcase (trouble-words trouble)))
        (last-stored (question-before (1- (message-count)))))
    (flet ((name-fields ()
             (format nil "The request had ~{~a~^, ~}, which ~:[is~;are~] yours and never left out."
                     (users-fields) (rest (users-fields))))
           (blame-picture ()
             "The model may be unable to see this question's picture or PDF. Try another."))
      (cond ((and (media-to-send (current question)) (about-media-p trouble)) (blame-picture))
            ((not refused-p) nil)
            ((users-field-in trouble) (name-fields))
            ;; It is about the model or the account, and not about what was sent.
            ((and (ppcre:scan "model|credit|balance|billing|quota|\\bkey|access|support" words)
                  (not (ppcre:scan "flagged|moderat|content|polic|safety|messages|input" words)))
             (and (users-fields) (ppcre:scan "support" words) (name-fields)))
            ((media-to-send (current question)) (blame-picture))
            ((and (users-fields) (member (trouble-status trouble) '(400 404 422))) (name-fields))
            ((and (current file) (not (current branch-p)) (/= (trouble-status trouble) 404)
                  (role-p "user" (stored last-stored)))
             (format nil "If the cause is in the conversation, --new starts afresh, and --undo ~
                          takes back: ~a"
                     (one-line (own-words (stored last-stored)) 100)))))))
