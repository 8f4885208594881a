;;;; What the model is sent: a view of the transcript. While everything fits, it is everything.
;;;; Beyond that it is the system message, summaries of what lies before a cut, and the rest as it
;;;; is. The cut moves only when the view is full, and then a long way, so that the start of the
;;;; request stays the same, and cached, in between.

;; A request only adds to the one before, so each step costs no more than its own messages do.
(%defrecord view
  view-end                              ; the number of the first message that it lacks
  view-messages                         ; latest first
  view-tokens
  view-hash                             ; see thinking.lisp, for this and the next
  view-thinkers
  view-document-p)                      ; does it hold a PDF?

(defun view-list (view)
  (%reverse-onto (view-messages view) nil))

(defun new-view (end messages)
  (let ((tools (%json (field (current options) "tools") nil)))
    (extended (%make 'view end nil (+ (text-tokens tools) 50) (first-hash tools) nil nil)
              (cons (second (system-step)) messages))))

(defun extended (view messages)
  "Return a copy of VIEW with MESSAGES added."
  (if messages (add-to-view (%from view 0) messages) view))

(defun add-to-view (view messages)
  (dolist (message messages view)
    (push (without message "prefix") (view-messages view))
    (bind-thinking view message)
    (incf (view-tokens view) (message-tokens message))
    (dolist (part (media message))
      (when (field part "file")
        (setf (view-document-p view) t)))))

;;; Sizes

(defun step-at (i)
  "Return (tokens message...) for message number I. A result has none: it goes with its call."
  (or (gethash i (current steps))
      (setf (gethash i (current steps))
            (let ((messages (and (not (result-p i)) (mended-step i))))
              (cons (loop for message in messages sum (message-tokens message)) messages)))))

(defun messages-between (start end)
  (loop for i from start below end append (rest (step-at i))))

(defun reach (end earliest tokens)
  "Return the first of the messages before END, back to EARLIEST, that fit in TOKENS together."
  (loop while (and (> end earliest) (>= (decf tokens (first (step-at (1- end)))) 0))
        do (decf end))
  end)

(defun fits-from-p (start tokens)
  (= (reach (message-count) start tokens) start))

(defun system-step ()
  "Return the system message as it is sent, in a list after its tokens and those of the options."
  (or (current system)
      (let ((message (message "system" (system-text))))
        (setf (current system)
              (list (+ (tokens message) (tokens (current options)) 50) message)))))

(defun view-room ()
  "Return the tokens that a request has for summaries and messages."
  (max 200 (- *context* (first (system-step)))))

;;; Making it

(defun refresh ()
  "Work out what has yet to be, and forget what was made for other tools or another server."
  (let ((stamp (list *context* *concessions* (%json (field (current options) "tools") nil))))
    (unless (and (current question) (equal stamp (current stamp)))
      (setf (current stamp) stamp (current steps) (make-hash-table))
      (cut-before (or (current cut) 0)))
    (unless (current question)
      (setf (current question) (question-before (message-count))
            (current today) (start-of-day)
            (current summaries) (read-summaries))
      (cut-before (first-message))
      (when (and (current summaries) (not (fits-from-p (current cut) (view-room))))
        (cut-before (summary-end (first (last (current summaries)))))))))

(defun cut-before (i)
  (setf (current cut) (next-step i) (current system) nil (current view) nil))

(defun current-view ()
  (if (current given) (given-view (current given)) (own-view)))

(defun own-view ()
  (refresh)
  (when (and (not (current view)) (> (current cut) (first-message)))
    (summarise))                        ; what earlier questions had no allowance for
  (loop while (and (not (whole-view)) (move-cut))
        do (summarise))
  (or (whole-view)
      (squeezed-view (digest) (messages-between (current cut) (message-count)))))

(defun whole-view ()
  "Bring the view up to date and return it, unless that takes more room than there is."
  (let ((view (or (current view) (setf (current view) (new-view (current cut) (digest))))))
    (loop while (and (stored (view-end view)) (<= (view-tokens view) *context*))
          do (add-to-view view (rest (step-at (view-end view))))
             (incf (view-end view)))
    (and (<= (view-tokens view) *context*) view)))

(defun move-cut ()
  "Keep only the latest fifth of the view as it is, and return true if that is a change. Cut before
a question if that can be done."
  (let* ((question (current question))
         (reach (next-step (reach (message-count) (current cut) (floor (view-room) 5))))
         (cut (cond ((<= reach question) (loop for i from reach when (question-p i) return i))
                    ((and (> question (current cut)) (fits-from-p question (floor (view-room) 2)))
                     question)
                    (t (min reach (last-step (message-count)))))))
    (when (> cut (current cut))
      (cut-before (reduce #'max (current summaries) :key (lambda (it) (summary-end it))
                                                    :initial-value cut))
      t)))

(defun squeezed-view (digest messages)
  (let* ((room (- (view-room) (reduce #'+ digest :key #'message-tokens)))
         (short (squeezed messages (max 50 room)))
         (question (second (step-at (current question)))))
    (when (and (member question messages)
               (not (member (content-text question) short :key #'content-text :test #'equal)))
      (report-cut-question))
    (new-view nil (append digest short))))

(defun report-cut-question ()
  (warn-once "~s: the question is cut short, to fit a request of ~d tokens (AGENT_CONTEXT)."
             (one-line (content-text (stored (current question))) 30) *context*))
