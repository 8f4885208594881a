;;;; Editing a line at the prompt. The line is two lists of characters: those before the cursor,
;;;; nearest first, and those after it. One row of the screen shows the part around the cursor, so
;;;; neither the line's length nor a change of the window's size can garble it.

(defvar *before* nil)
(defvar *after* nil)
(defvar *typed-lines* (earlier-questions) "What has been entered, latest first.")

(defun earlier-questions ()
  "Return the questions of earlier runs, but not the wakings of --think, nor piped data."
  (let ((questions nil))
    (failure-of (loop for message across (messages-of nil)
                      for words = (and (role-p "user" message) (own-words message))
                      when (and words (< (length words) 2000) (not (eql (data-start message) 0))
                                (not (search "] You wake." words))
                                (not (equal words (first questions))))
                        do (push words questions)))
    questions))

(defun read-typed-line (prompt)
  "Return the line that the user enters, or :END for Ctrl-D, or :CANCEL for Ctrl-C."
  (cond ((setting :screen)
         (%service :raw t)
         (let ((line :cancel))
           (failure-of (setf line (edit-line prompt)))
           (%service :raw nil)
           (%service :draw (escape-code "K" #\Return))
           (tell-user "~a~{~a~^~%  ~}~:[~;^C~]"
                      prompt (%lines (line-text)) (eq line :cancel))
           (when (and (stringp line) (not (blank-text-p line)))
             (setf *typed-lines* (cons line (remove line *typed-lines* :test #'equal))))
           line))
        (t (%service :tell prompt)
           (let ((line :cancel))
             (failure-of (setf line (next-line +for-years+)))
             line))))

(defun line-text ()
  (coerce (revappend *before* *after*) 'string))

(defun edit-line (prompt)
  (setf *before* nil *after* nil)
  (let ((older *typed-lines*) (newer nil))
    (flet ((replace-line (text)
             (prog1 (line-text)
               (setf *before* (reverse (coerce text 'list)) *after* nil))))
      (loop (unless (unread-p)
              (draw-line prompt))
            (let ((key (read-key)))
              (case key
                (:enter (return (line-text)))
                ((:cancel :end) (return key))
                (:up (when older (push (replace-line (pop older)) newer)))
                (:down (when newer (push (replace-line (pop newer)) older)))
                (:suspend (%service :suspend))
                (:ctrl-d (if (or *before* *after*) (edit-with :delete) (return :end)))
                (t (edit-with key))))))))

(defun edit-with (key)
  (flet ((left () (loop while *before*
                        do (push (pop *before*) *after*)
                        while (zerop (columns-of (first *after*)))))
         (right () (loop while *after*
                         do (push (pop *after*) *before*)
                         while (and *after* (zerop (columns-of (first *after*))))))
         (past-word (characters)
           (member-if #'%blank-p (member-if-not #'%blank-p characters))))
    (case key
      (:left (left))
      (:right (right))
      (:home (loop while *before* do (left)))
      (:line-end (loop while *after* do (right)))
      (:word-left (loop repeat (length (ldiff *before* (past-word *before*)))
                        do (push (pop *before*) *after*)))
      (:word-right (loop repeat (length (ldiff *after* (past-word *after*)))
                         do (push (pop *after*) *before*)))
      (:backspace (let ((*after* nil)) (left)))
      (:delete (let ((*before* nil)) (right)))
      (:kill-word (setf *before* (past-word *before*)))
      (:kill-before (setf *before* nil))
      (:kill-after (setf *after* nil))
      (t (when (stringp key)
           (setf *before* (revappend (coerce key 'list) *before*)))))))

;;; Keys

(defun read-key ()
  "Return a keyword for a command, a string to insert, or NIL for a key that means nothing."
  (let* ((byte (next-byte +for-years+)) (code (and (characterp byte) (char-code byte))))
    (case code
      ((nil) :end)
      ((10 13) :enter)
      ((0 4) :ctrl-d)                   ; one typed ahead, before the terminal was raw, comes as 0
      ((8 127) :backspace)
      (1 :home) (2 :left) (3 :cancel) (5 :line-end) (6 :right) (11 :kill-after) (14 :down)
      (16 :up) (21 :kill-before) (23 :kill-word) (26 :suspend)
      (27 (read-escape))
      (t (and (or (>= code 32) (= code 9))
              (let ((more (cond ((< code 192) 0) ((< code 224) 1) ((< code 240) 2) (t 3))))
                (%decode (bytes-while (lambda (next) (>= (decf more) 0)) (list byte)))))))))

(defun bytes-while (more-p bytes)
  "Add to BYTES, latest first, while MORE-P is true of them and others follow. Return a string."
  (loop while (funcall more-p bytes)
        do (let ((byte (next-byte 0.5)))
             (if (characterp byte) (push byte bytes) (return))))
  (coerce (reverse bytes) 'string))

(defun read-escape ()
  (let* ((first (next-byte 0.05))
         (name (cond ((member first '(#\[ #\O)) ; up to a letter or a tilde
                      (bytes-while (lambda (bytes) (or (not bytes) (char< (first bytes) #\@)))
                                   nil))
                     ((characterp first) (string first)))))
    (if (equal name "200~")
        (read-paste)
        (second (assoc name '(("A" :up) ("B" :down) ("C" :right) ("D" :left) ("3~" :delete)
                              ("H" :home) ("1~" :home) ("7~" :home)
                              ("F" :line-end) ("4~" :line-end) ("8~" :line-end)
                              ("b" :word-left) ("1;5D" :word-left) ("1;3D" :word-left)
                              ("f" :word-right) ("1;5C" :word-right) ("1;3C" :word-right))
                       :test #'equal)))))

(defun read-paste ()
  (let* ((mark (escape-code "201~"))
         (backwards (reverse (coerce mark 'list)))
         (bytes (loop for byte = (next-byte +for-years+)
                      with bytes = nil
                      while (characterp byte)
                      do (push byte bytes)
                      until (and (eql byte #\~) (every #'eql backwards bytes))
                      finally (return (coerce (reverse bytes) 'string)))))
    (substitute #\Newline #\Return (plain-lines (%decode (%cut-at mark bytes))))))

;;; Drawing

(defun escape-code (command &optional before)
  (format nil "~@[~a~]~c[~a" before (code-char 27) command))

(defun columns-of (character)
  "Return the columns that CHARACTER takes: none for a combining mark, and two for a wide sign."
  (let ((code (char-code character)))
    (flet ((within-p (&rest bounds)
             (loop for (low high) on bounds by #'cddr thereis (<= low code high))))
      (cond ((< code 768) 1)
            ((within-p 768 879 6832 6911 7616 7679 8203 8207 8400 8447 65024 65071) 0)
            ((within-p 4352 4447 8986 10175 11904 42191 44032 55203 63744 64255 65072 65376
                       65504 65510 126976 262141)
             2)
            (t 1)))))

(defun fitting (characters columns)
  "Return the first of CHARACTERS that fit in COLUMNS, as they are shown, and the columns left."
  (loop for character in characters
        while (<= (columns-of character) columns)
        do (decf columns (columns-of character))
        collect (cond ((graphic-char-p character) character)
                      ((eql character #\Newline) (code-char 8629)) ; a return arrow
                      (t #\Space))
          into shown
        finally (return (values shown columns))))

(defun draw-line (prompt)
  (let* ((room (max 2 (- (%service :width) (length prompt) 1)))
         (kept (- (floor room 3) (nth-value 1 (fitting *after* (floor room 3))))))
    (multiple-value-bind (before left) (fitting *before* (- room kept))
      (let ((start (format nil "~c~a~{~c~}" #\Return prompt (reverse before))))
        ;; Writing the start again leaves the terminal's cursor where ours is.
        (%service :draw (format nil "~a~{~c~}~a~a" start (fitting *after* (+ left kept))
                                 (escape-code "K") start))))))
