;;;; What the model is sent: a view of the transcript. While everything fits, it is everything.
;;;; Beyond that it is the system message, summaries of what lies before a cut, and the rest as it
;;;; is. The cut moves only when the view is full, and then a long way, so that the start of the
;;;; request stays the same, and cached, in between.

(defvar *system* nil "The system message as it is sent, in a list with its tokens.")
(defvar *cut* 0 "The number of the first message that is sent as it is.")
(defvar *thinking-from* 0 "Messages before this one are sent without their thinking.")
(defvar *steps* nil "For the number of each message, its step's tokens and mended messages.")
(defvar *verbatim* nil "The messages from the cut on, as far as they have been written out.")
(defvar *question-cut* nil "The latest question that the user has been told was cut.")

;; A request only adds to the one before, so each step costs no more than its own messages do.
(%defrecord verbatim
  verbatim-end                          ; the number of the first message that it lacks
  verbatim-tokens
  verbatim-text)                        ; their JSON, each after a comma

(defun first-message ()
  (if (role-p "system" (stored 0)) 1 0))

(defun question-number ()
  (loop for i downfrom (1- (length *messages*)) above 0 until (question-p i) finally (return i)))

(defun step-at (i)
  "Return (tokens message...) for message number I. A result has none: it goes with its call."
  (or (gethash i *steps*)
      (setf (gethash i *steps*)
            (let ((messages (and (not (result-p i)) (mended-step i))))
              (cons (reduce #'+ messages :key #'tokens) messages)))))

(defun forget-steps ()
  (setf *steps* (make-hash-table) *verbatim* nil))

(defun messages-between (start end)
  (loop for i from start below end append (rest (step-at i))))

(defun reach (end earliest tokens)
  "Return the first of the messages before END, back to EARLIEST, that fit in TOKENS together."
  (loop while (and (> end earliest) (>= (decf tokens (first (step-at (1- end)))) 0))
        do (decf end))
  end)

(defun fits-from-p (start tokens)
  (= (reach (length *messages*) start tokens) start))

(defun view-room ()
  "Return the tokens that a request has for summaries and messages."
  (max 200 (- *context* (first *system*))))

(defun verbatim-room ()
  (max 50 (- (view-room) (reduce #'+ (digest) :key #'tokens))))

(defun open-view (skills)
  (setf *cut* (first-message) *thinking-from* 0 *summaries* nil *summarising* nil)
  (forget-steps)
  (when (> (length *messages*) 2)
    (read-summaries))
  (renew-system skills)
  (when (and *summaries* (not (fits-from-p *cut* (view-room))))
    (cut-before (summary-end (first (last *summaries*))))
    (when (latest-gap)
      (start-summarising))))

(defun renew-system (skills)
  (let ((message (message "system" (system-text skills))))
    (setf *system* (list (+ (tokens message) (tokens *options*) 30) message))))

(defun cut-before (i)
  (setf *cut* (next-step i) *verbatim* nil)
  (renew-system (%service "skills")))

(defun all-verbatim ()
  "Bring *VERBATIM* up to date and return it, unless that takes more room than there is."
  (let ((so-far (or *verbatim* (setf *verbatim* (%make 'verbatim *cut* 0 (copy-seq "")))))
        (room (verbatim-room)))
    (loop while (and (stored (verbatim-end so-far)) (<= (verbatim-tokens so-far) room))
          do (let ((step (step-at (verbatim-end so-far))))
               (incf (verbatim-end so-far))
               (incf (verbatim-tokens so-far) (first step))
               (%add (verbatim-text so-far) (after-commas (rest step)))))
    (and (<= (verbatim-tokens so-far) room) so-far)))

(defun after-commas (messages)
  (apply #'%join (mapcar (lambda (message) (%join "," (%json message nil))) messages)))

(defun make-room ()
  "If the view is full, keep only the latest fifth of it verbatim. Cut before a question if that
can be done."
  (unless (all-verbatim)
    (let* ((end (length *messages*))
           (question (question-number))
           (last-step (loop for i downfrom (1- end) while (result-p i) finally (return i)))
           (reach (next-step (reach end *cut* (floor (view-room) 5))))
           (cut (cond ((<= reach question) (loop for i from reach when (question-p i) return i))
                      ((and (> question *cut*) (fits-from-p question (floor (view-room) 2)))
                       question)
                      (t (min reach last-step)))))
      (when (> cut *cut*)
        (cut-before (reduce #'max *summaries* :key (lambda (it) (summary-end it))
                                              :initial-value cut))
        (start-summarising)))))

(defun view ()
  "Return the messages to send after the system message."
  (let* ((whole (messages-between *cut* (length *messages*)))
         (messages (if (all-verbatim) whole (squeezed whole (verbatim-room))))
         (question (question-number)))
    (when (and (>= question *cut*)
               (not (member (second (step-at question)) messages :test #'equal)))
      (report-cut-question))
    (append (digest) messages)))

(defun view-text ()
  "Return the JSON of all the messages to send now, with commas between them."
  (%join (%json (second *system*) nil)
         (after-commas (if (all-verbatim) (digest) (view)))
         (if (all-verbatim) (verbatim-text *verbatim*) "")))

(defun report-cut-question ()
  (let ((question (stored (question-number))))
    (unless (eq (shiftf *question-cut* question) question)
      (notice "the question is cut short, to fit a request of ~d tokens (AGENT_CONTEXT)."
              *context*))))

(defun drop-thinking (before)
  "Some models bind their thinking to all that came before it, so once that changes it must go."
  (when (< *thinking-from* before)
    (setf *thinking-from* before)
    (forget-steps)
    (write-summaries)
    t))

(defun clip-tokens (text tokens)
  "Cut TEXT so that it takes about TOKENS as a JSON string."
  (loop with wanted = (max tokens 2)
        for limit = (min (length text) (* 4 wanted))
          then (min (1- limit) (floor (* limit wanted) size))
        for size = (tokens (subseq text 0 limit))
        when (<= size wanted) return (%clip text limit)))
